// <nf-graph> lays its children out from left to right, or downwards on a phone, with pan and zoom. Each child is
// a card that the server drew, with `data-id` and `data-after="id id:failure id:any"`. Positions and edges live in
// the shadow tree, so the cards can be refreshed in place. A click on an edge fires `edge`, with {from, to}.

const SVG = "http://www.w3.org/2000/svg";
const [SMALLEST, READABLE, LARGEST] = [0.05, 0.6, 1.6];
const [GAP, MARGIN, DRAG_THRESHOLD] = [18, 28, 4];
const MANY_CARDS = 100;
const PHONE = matchMedia("(max-width: 600px)");

const FRAME = `
  <style>
    #view { position: relative; height: 100%; overflow: clip; cursor: grab; touch-action: none; user-select: none; }
    #world { position: absolute; transform-origin: 0 0; }
    svg { position: absolute; overflow: visible; }
    ::slotted(*) { position: absolute; top: 0; left: 0; }
    .line { fill: none; stroke: var(--nf-line-strong); stroke-width: 1.5; marker-end: url(#arrow); }
    .failure .line { stroke: var(--nf-bad); stroke-dasharray: 6 4; }
    .any .line { stroke-dasharray: 2 4; }
    .grip { fill: none; stroke: transparent; stroke-width: 14; }
    :host([editable]) g:hover .line { stroke: var(--nf-accent); stroke-width: 2.5; }
    :host([editable]) .grip { cursor: pointer; }
    #tools { position: absolute; left: 10px; bottom: 10px; display: flex; gap: 4px; }
    button { min-width: 30px; height: 30px; border: 1px solid var(--nf-line-strong); border-radius: 6px;
             font: inherit; color: var(--nf-text); background: var(--nf-surface); cursor: pointer; }
  </style>
  <style id="places"></style>
  <div id="view">
    <div id="world">
      <svg aria-hidden="true">
        <marker id="arrow" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" markerHeight="6" orient="auto">
          <path d="M0 0 8 4 0 8z" fill="context-stroke"/>
        </marker>
        <g id="edges"></g>
      </svg>
      <slot></slot>
    </div>
    <div id="tools">
      <button type="button" id="out" aria-label="Zoom out">−</button>
      <button type="button" id="in" aria-label="Zoom in">+</button>
      <button type="button" id="fit">Fit</button>
    </div>
  </div>`;

function edgesOf(cards) {
  const ids = new Set(cards.map((card) => card.dataset.id));
  return cards.flatMap((card) =>
    (card.dataset.after ?? "")
      .split(" ")
      .map((need) => need.split(":"))
      .filter(([from]) => ids.has(from))
      .map(([from, when]) => ({ from, to: card.dataset.id, when })),
  );
}

// Joined cards go to dagre. The rest go in a grid beneath, two cards wide at most on a phone.
function arrange(cards, edges, downwards) {
  const joined = new Set(edges.flatMap(({ from, to }) => [from, to]));
  const boxes = new Map(cards.map((card) => [card.dataset.id, { width: card.offsetWidth, height: card.offsetHeight }]));
  const graph = new dagre.graphlib.Graph().setGraph({
    rankdir: downwards ? "TB" : "LR",
    nodesep: GAP,
    ranksep: downwards ? 36 : 56,
    ranker: joined.size > MANY_CARDS ? "tight-tree" : "network-simplex", // The tidier one is slow on a large graph.
  });
  for (const [id, box] of boxes) if (joined.has(id)) graph.setNode(id, box);
  for (const edge of edges) graph.setEdge(edge.from, edge.to, {});
  if (joined.size) dagre.layout(graph);

  const loose = [...boxes].filter(([id]) => !joined.has(id)).map(([, box]) => box);
  const columns = Math.min(Math.ceil(Math.sqrt(loose.length / 1.5)), downwards ? 2 : Infinity);
  const rowHeight = Math.max(...loose.map((box) => box.height)) + GAP;
  const top = joined.size ? graph.graph().height + 2 * GAP : 0;
  loose.forEach((box, index) => {
    box.x = (index % columns) * (box.width + GAP) + box.width / 2;
    box.y = top + Math.floor(index / columns) * rowHeight + box.height / 2;
  });
  return { boxes, bends: ({ from, to }) => graph.edge(from, to).points.slice(2, -2) };
}

function curve(from, to, bends, downwards) {
  const side = ({ x, y, width, height }, sign) => (downwards ? { x, y: y + (sign * height) / 2 } : { x: x + (sign * width) / 2, y });
  const points = [side(from, 1), ...bends, side(to, -1)];
  return points
    .map(({ x, y }, index) => {
      if (index === 0) return `M${x} ${y}`;
      const before = points[index - 1];
      const [midX, midY] = [(before.x + x) / 2, (before.y + y) / 2];
      return downwards ? `C${before.x} ${midY} ${x} ${midY} ${x} ${y}` : `C${midX} ${before.y} ${midX} ${y} ${x} ${y}`;
    })
    .join("");
}

class Graph extends HTMLElement {
  #view = { x: 0, y: 0, scale: 1 };
  #size = { width: 0, height: 0 };
  #shape = "";
  #placed = false;
  #opening = null; // The view as it was first placed, until the user moves it.

  constructor() {
    super();
    this.attachShadow({ mode: "open" }).innerHTML = FRAME;
    this.#part("in").onclick = () => this.#zoom(1.3);
    this.#part("out").onclick = () => this.#zoom(1 / 1.3);
    this.#part("fit").onclick = () => this.#fit(SMALLEST);
    this.#part("view").addEventListener("pointerdown", (event) => this.#drag(event));
    this.#part("view").addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    this.addEventListener("focusin", ({ target }) => target !== this && target.matches(":focus-visible") && this.reveal(target));
    const watched = { childList: true, subtree: true, attributeFilter: ["data-id", "data-after"] };
    new MutationObserver(() => this.#layOut()).observe(this, watched);
    new ResizeObserver(() => {
      this.#layOut();
      if (this.#view === this.#opening && this.clientWidth) this.#place();
    }).observe(this);
  }

  // Pan until an element is in sight.
  reveal(element) {
    const [frame, box] = [this.getBoundingClientRect(), element.getBoundingClientRect()];
    const shift = (low, high) =>
      box[low] < frame[low] || box[high] > frame[high] ? (frame[low] + frame[high] - box[low] - box[high]) / 2 : 0;
    const [byX, byY] = [shift("left", "right"), shift("top", "bottom")];
    if (byX || byY) this.#pan(byX, byY);
  }

  #part(id) {
    return this.shadowRoot.getElementById(id);
  }

  #layOut() {
    const cards = [...this.querySelectorAll(":scope > [data-id]")];
    const downwards = PHONE.matches && !this.hasAttribute("editable"); // An editor's handles are at the cards' sides.
    const shape = downwards + cards.map((card) => `${card.dataset.id}<${card.dataset.after}@${card.offsetHeight}`).join();
    if (shape === this.#shape || !this.clientWidth) return;
    this.#shape = shape;
    const edges = edgesOf(cards);
    const { boxes, bends } = arrange(cards, edges, downwards);
    this.#part("places").textContent = [...boxes]
      .map(([id, box]) => `::slotted([data-id="${CSS.escape(id)}"]) { translate: ${box.x - box.width / 2}px ${box.y - box.height / 2}px }`)
      .join("\n");
    this.#part("edges").replaceChildren(...edges.map((edge) => this.#draw(edge, curve(boxes.get(edge.from), boxes.get(edge.to), bends(edge), downwards))));
    this.#size = {
      width: Math.max(1, ...[...boxes.values()].map((box) => box.x + box.width / 2)),
      height: Math.max(1, ...[...boxes.values()].map((box) => box.y + box.height / 2)),
    };
    if (this.#placed && !this.hasAttribute("editable")) return;
    this.#place();
  }

  #place() {
    this.#placed = true;
    this.#fit(READABLE);
    const notable = this.querySelector(".selected") ?? this.querySelector(".tone-bad[data-id], .tone-busy[data-id]") ?? this.querySelector("[data-id]");
    if (notable) this.reveal(notable);
    this.#opening = this.#view;
  }

  #draw({ from, to, when }, path) {
    const group = document.createElementNS(SVG, "g");
    group.setAttribute("class", when ?? "");
    for (const role of ["line", "grip"]) {
      const stroke = group.appendChild(document.createElementNS(SVG, "path"));
      stroke.setAttribute("class", role);
      stroke.setAttribute("d", path);
    }
    group.onclick = ({ clientX, clientY }) =>
      this.dispatchEvent(new CustomEvent("edge", { bubbles: true, detail: { from, to, clientX, clientY } }));
    return group;
  }

  #fit(smallest) {
    const { width, height } = this.#size;
    const fitting = Math.min((this.clientWidth - 2 * MARGIN) / width, (this.clientHeight - 2 * MARGIN) / height, 1);
    const scale = Math.max(fitting, smallest);
    const centred = (room, size) => Math.max((room - size * scale) / 2, MARGIN);
    this.#show({ scale, x: centred(this.clientWidth, width), y: centred(this.clientHeight, height) });
  }

  #zoom(factor, atX = this.clientWidth / 2, atY = this.clientHeight / 2) {
    const { x, y, scale: before } = this.#view;
    const scale = Math.min(Math.max(before * factor, SMALLEST), LARGEST);
    this.#show({ scale, x: atX - ((atX - x) * scale) / before, y: atY - ((atY - y) * scale) / before });
  }

  #pan(byX, byY) {
    this.#show({ ...this.#view, x: this.#view.x + byX, y: this.#view.y + byY });
  }

  #show(view) {
    this.#view = view;
    this.#part("world").style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.scale})`;
  }

  #wheel(event) {
    event.preventDefault();
    const { left, top } = this.getBoundingClientRect();
    if (event.ctrlKey || event.metaKey) this.#zoom(event.deltaY < 0 ? 1.1 : 1 / 1.1, event.clientX - left, event.clientY - top);
    else this.#pan(-event.deltaX, -event.deltaY);
  }

  #drag(start) {
    if (start.button !== 0 || start.target.closest("button, [draggable=true]")) return;
    const view = this.#part("view");
    const dragging = new AbortController();
    const { signal } = dragging;
    let last = start;
    const move = (event) => {
      if (last === start && Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) < DRAG_THRESHOLD) return;
      view.setPointerCapture(start.pointerId); // So that letting go is no click on the card beneath.
      this.#pan(event.clientX - last.clientX, event.clientY - last.clientY);
      last = event;
    };
    addEventListener("pointermove", move, { signal });
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => dragging.abort(), { signal });
  }
}

customElements.define("nf-graph", Graph);
