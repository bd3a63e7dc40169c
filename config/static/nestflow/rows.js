// Adds and removes the rows of a list in a form. Either counts as a change of the form.

document.addEventListener("click", ({ target }) => {
  const rows = target.closest("[data-rows]");
  if (target.closest("[data-add-row]")) {
    const blank = rows.querySelector(":scope > template");
    blank.before(blank.content.cloneNode(true));
    blank.previousElementSibling.querySelector("input, select, textarea").focus();
  } else if (target.closest("[data-remove-row]")) {
    target.closest(".rows-row").remove();
  } else {
    return;
  }
  rows.dispatchEvent(new Event("change", { bubbles: true }));
});
