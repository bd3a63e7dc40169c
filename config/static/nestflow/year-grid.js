// Shows the dates that the surrounding form would give, and follows it as it is edited.

const PAUSE_MS = 200;
const WORKFLOW_ID = /[0-9a-f]{8}-[0-9a-f-]{27}/;

customElements.define("nf-year-grid", class extends HTMLElement {
  #year = "";
  #timer;
  #request;
  #listening;

  connectedCallback() {
    this.#listening = new AbortController();
    const options = { signal: this.#listening.signal };
    const edited = ({ target }) => this.#follows(target) && this.#soon();
    this.closest("form")?.addEventListener("input", edited, options);
    this.closest("form")?.addEventListener("change", edited, options);
    this.addEventListener("click", ({ target }) => {
      const step = target.closest("[data-step]")?.dataset.step;
      if (step && this.#year) {
        this.#year += Number(step);
        this.#load();
      }
    }, options);
    this.#load();
  }

  disconnectedCallback() {
    clearTimeout(this.#timer);
    this.#request?.abort();
    this.#listening.abort();
  }

  #follows(control) {
    return !this.dataset.field || control.name === "calendar" || this.parentElement.contains(control);
  }

  #soon() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#load(), PAUSE_MS);
  }

  async #load() {
    const form = this.closest("form");
    this.hidden = !form || (this.dataset.field && !this.parentElement.querySelector(".rows-row"));
    if (this.hidden) return;
    // Not FormData, which leaves out the controls of a form that is only shown.
    const body = new URLSearchParams([...form.elements]
      .filter((control) => control.name && (control.type !== "checkbox" || control.checked))
      .map((control) => [control.name, control.value]));
    body.set("csrfmiddlewaretoken", document.querySelector("[name=csrfmiddlewaretoken]").value);
    body.set("grid-field", this.dataset.field);
    body.set("grid-year", this.#year);
    body.set("grid-workflow", location.pathname.match(WORKFLOW_ID)?.[0] ?? "");
    this.#request?.abort();
    const { signal } = (this.#request = new AbortController());
    const grid = this.querySelector("[data-grid]");
    try {
      const response = await fetch(this.dataset.source, { method: "POST", body, signal, redirect: "error" });
      if (!response.ok) throw new Error(response.statusText);
      grid.innerHTML = await response.text();
      this.#year = Number(grid.querySelector("[data-year]").dataset.year);
    } catch {
      if (!signal.aborted) grid.textContent = "The dates could not be loaded. Edit the form to try again.";
    }
  }
});
