// <nf-picker> chooses a sub-workflow. Closed, its box shows the choice; open, it holds the query.

const PAUSE = 150;

class Picker extends HTMLElement {
  #box = this.querySelector("[role=combobox]");
  #list = this.querySelector(".picker-list");
  #options = this.querySelector("[role=listbox]");
  #status = this.querySelector("[role=status]");
  #searching = new AbortController();

  constructor() {
    super();
    this.#box.addEventListener("click", () => this.#open());
    this.#box.addEventListener("beforeinput", () => this.#open());
    this.#box.addEventListener("input", (event) => {
      event.stopPropagation(); // A query is no change of the form.
      this.#search(PAUSE);
    });
    this.#box.addEventListener("change", (event) => event.stopPropagation());
    this.#box.addEventListener("keydown", (event) => this.#press(event));
    this.#box.addEventListener("blur", () => this.#close());
    this.#list.addEventListener("mousedown", (event) => event.preventDefault()); // The box keeps the focus.
    this.querySelector("button").onclick = () => this.#choose({ name: "", id: "" });
  }

  get reference() {
    return { name: this.#stored("name").value, id: this.#stored("id").value };
  }

  #stored(key) {
    return this.querySelector(`[data-key=${key}]`);
  }

  #open() {
    if (!this.#list.hidden) return;
    this.#list.hidden = false;
    this.#box.ariaExpanded = "true";
    this.#box.value = "";
    this.#search(0);
  }

  #close() {
    this.#searching.abort();
    this.#list.hidden = true;
    this.#box.ariaExpanded = "false";
    this.#box.value = this.reference.name || this.reference.id;
    this.#show([], "");
  }

  #choose(workflow) {
    for (const key of ["name", "id"]) this.#stored(key).value = workflow[key];
    this.#close();
    this.dispatchEvent(new Event("change", { bubbles: true }));
  }

  async #search(pause) {
    this.#searching.abort();
    const { signal } = (this.#searching = new AbortController());
    this.#show([], "Searching…");
    await new Promise((resume) => setTimeout(resume, pause));
    try {
      const query = new URLSearchParams({ q: this.#box.value });
      const { results, more } = await (await fetch(`${this.#box.form.dataset.search}?${query}`, { signal })).json();
      const none = "No sub-workflow matches. A workflow is offered once its Sub-Workflow switch is on.";
      this.#show(results, more ? "There are more. Type to narrow the list." : results.length ? "" : none);
    } catch {
      if (!signal.aborted) this.#show([], "The search failed. Type again to retry, or reload the page.");
    }
  }

  #show(workflows, status) {
    const options = workflows.map((workflow) =>
      Object.assign(document.createElement("div"), {
        id: `option-${workflow.id}`,
        role: "option",
        textContent: workflow.name,
        onclick: () => this.#choose(workflow),
      }),
    );
    this.#options.replaceChildren(...options);
    this.#status.textContent = status;
    this.#highlight(options[0]);
  }

  #highlight(option) {
    for (const each of this.#options.children) each.ariaSelected = String(each === option);
    this.#box.setAttribute("aria-activedescendant", option?.id ?? "");
    option?.scrollIntoView({ block: "nearest" });
  }

  #press(event) {
    if (!["ArrowDown", "ArrowUp", "Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    const current = this.#options.querySelector("[aria-selected=true]");
    if (event.key === "Escape") this.#close();
    else if (this.#list.hidden) this.#open();
    else if (event.key === "Enter") current?.click();
    else this.#highlight((event.key === "ArrowDown" ? current?.nextSibling : current?.previousSibling) ?? current);
  }
}

customElements.define("nf-picker", Picker);
