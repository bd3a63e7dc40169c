// What every page of the dashboard does: dialogs, passing notices, and owning up to a lost connection.

const CONFIRMATION_MS = 6000;

// A refresh leaves alone what the user is in the middle of.
Idiomorph.defaults.ignoreActiveValue = true;
Idiomorph.defaults.callbacks.beforeAttributeUpdated = (name, element) =>
  !(name === "open" || (name === "checked" && element.matches("[data-keep]")));

// On a phone the menu is one row, wider than the screen.
const menu = document.querySelector(".side nav");
const here = menu.querySelector("[aria-current]");
if (here) menu.scrollLeft = here.offsetLeft - (menu.clientWidth - here.offsetWidth) / 2;

function showOffline(offline) {
  document.body.classList.toggle("offline", offline);
  document.getElementById("offline").hidden = !offline;
}

function toast(text) {
  const notice = document.getElementById("toast-template").content.firstElementChild.cloneNode(true);
  notice.querySelector(".lines").textContent = text;
  document.getElementById("toasts").replaceChildren(notice);
}

document.addEventListener("htmx:afterRequest", ({ detail: { xhr, requestConfig } }) => {
  if (xhr.status === 200 && xhr.responseURL.endsWith("/pulse/")) showOffline(false);
  if (xhr.status >= 400 && requestConfig.verb !== "get") {
    toast(xhr.status === 403 ? "Your role does not allow that." : `The server answered ${xhr.status}. Check whether it took effect.`);
  }
});

for (const failure of ["htmx:sendError", "htmx:timeout", "htmx:responseError"]) {
  document.addEventListener(failure, ({ detail: { xhr } }) => {
    if (xhr.status === 0 || xhr.status >= 500) showOffline(true);
  });
}

document.addEventListener("htmx:load", ({ target }) => {
  if (target.matches("dialog.modal:not([open])")) target.showModal();
  for (const notice of document.querySelectorAll("#toasts .tone-good")) {
    setTimeout(() => notice.remove(), CONFIRMATION_MS);
  }
});

document.addEventListener("click", ({ target }) => {
  target.closest("[data-close]")?.closest("dialog").close();
  target.closest("[data-dismiss]")?.closest(".notice").remove();
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submit]")) target.form.requestSubmit();
});

document.addEventListener("done", () => document.querySelector("#dialog dialog")?.close());
