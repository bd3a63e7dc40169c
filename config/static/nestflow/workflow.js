// The Sub-Workflow switch, and the dialogs that have an address of their own.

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
}

const dialog = document.querySelector("dialog[data-over]");
dialog?.addEventListener("close", () => location.replace(dialog.dataset.over));
dialog?.showModal();
