// The job editor shows the fields of the chosen type, and asks before unsaved changes are left behind.

const editor = document.getElementById("job-editor");
const type = editor?.elements.taskDefinition__type;

// The sub-workflow that the editor now holds, saved or not.
export function editedReference() {
  const picker = editor.querySelector("nf-picker");
  return picker.closest("[hidden]") ? { name: "", id: "" } : picker.reference;
}

function showFieldsOfType() {
  for (const field of editor.querySelectorAll("[data-types]")) field.hidden = !field.dataset.types.split(" ").includes(type.value);
  for (const section of editor.querySelectorAll(".job-scroll > details")) section.hidden = !section.querySelector("[data-types]:not([hidden])");
}

if (editor) {
  let unsaved = "refused" in editor.dataset;
  showFieldsOfType();
  type.addEventListener("change", showFieldsOfType);
  for (const change of ["input", "change"]) editor.addEventListener(change, () => (unsaved = true));
  editor.addEventListener("submit", () => (unsaved = false));
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
}
