// The Overview's Sub-Workflow switch and unsaved changes, and the dialogs that have an address of their own.

const flag = document.getElementById("id_subWorkflow");

function followFlag() {
  const multiInstance = document.getElementById("id_allowMultiInstance");
  const autoBuild = document.querySelector("fieldset.auto-build");
  multiInstance.disabled = autoBuild.hidden = flag.checked;
  if (!flag.checked) return;
  multiInstance.checked = true;
  for (const input of autoBuild.querySelectorAll("input")) {
    if (input.type === "checkbox") input.checked = false;
    else input.value = "";
  }
}

if (flag) {
  flag.addEventListener("change", followFlag);
  followFlag();

  // The tabs are links, so they would drop what was typed without a word.
  let unsaved = flag.form.querySelector(".errornote") !== null;
  for (const change of ["input", "change"]) flag.form.addEventListener(change, () => (unsaved = true));
  flag.form.addEventListener("submit", () => (unsaved = false));
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
}

const dialog = document.querySelector("dialog[data-over]");
dialog?.addEventListener("close", () => location.replace(dialog.dataset.over));
dialog?.showModal();
