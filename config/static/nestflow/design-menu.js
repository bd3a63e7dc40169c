// The canvas's one menu. Each item is [label, what it does].

const menu = document.getElementById("design-menu");
let opener;

function close() {
  menu.hidePopover();
  opener.focus();
}

export function showMenu(items, x, y) {
  const entry = ([textContent, act]) => {
    const onclick = () => {
      close();
      act();
    };
    return Object.assign(document.createElement("button"), { type: "button", role: "menuitem", textContent, onclick });
  };
  menu.togglePopover(false);
  opener = document.activeElement;
  menu.replaceChildren(...items.map(entry));
  menu.showPopover();
  menu.style.left = `${Math.max(0, Math.min(x, innerWidth - menu.offsetWidth - 8))}px`;
  menu.style.top = `${Math.max(0, Math.min(y, innerHeight - menu.offsetHeight - 8))}px`;
  menu.firstChild.focus();
}

// A manual popover: an automatic one would close as the right button that opened it is let go.
addEventListener("pointerdown", ({ target }) => menu.contains(target) || menu.togglePopover(false));

menu.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "ArrowDown") (target.nextSibling ?? menu.firstChild).focus();
  else if (key === "ArrowUp") (target.previousSibling ?? menu.lastChild).focus();
  else if (key === "Escape" || key === "Tab") close();
  else return;
  event.preventDefault();
});
