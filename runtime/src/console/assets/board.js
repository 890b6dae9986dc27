// Draws a graph, and knows which part of it is in view and which node is selected.
import { byId, make, prose, update } from "./dom.js";
import { HEAD, ROW, WIDTH, heightOf } from "./layout.js";

const MARGIN = 24;

export function curve([x1, y1], [x2, y2]) {
  const bend = Math.max(40, Math.min(120, Math.abs(x2 - x1) / 2));
  return `M${x1} ${y1}C${x1 + bend} ${y1} ${x2 - bend} ${y2} ${x2} ${y2}`;
}

function contents({ id, summary, output, ports }) {
  const input = ({ name, type, required }) => {
    const port = make(
      "button",
      { className: "port in", ariaLabel: `${id}.${name}, takes ${type}` },
      name + (required ? "*" : ""),
      make("i", {}, type),
    );
    port.dataset.port = name;
    return port;
  };
  return [
    make("div", { className: "head" }, make("b", {}, id), make("span", {}, summary)),
    ...ports.map(input),
    make("span", { className: "value" }),
    make("button", { className: "port out", ariaLabel: `${id}, gives ${output}` }, make("i", {}, output)),
  ];
}

export class Board {
  element = byId("board");
  view = { left: MARGIN, top: MARGIN, scale: 1 };
  selected = null;
  /** The node whose output is being joined to something. */
  joining = null;
  faults = [];
  /** What each node last did in a run. */
  states = new Map();
  cards = new Map();
  onSelect = () => {};
  #wires = [];

  constructor(graph) {
    this.graph = graph;
  }

  draw() {
    const { graph, cards } = this;
    const gone = new Set(cards.keys());
    for (const node of graph.nodes) {
      if (!gone.delete(node.id))
        cards.set(
          node.id,
          byId("sheet").appendChild(make("div", { className: "node", tabIndex: 0, role: "group", ariaLabel: node.id })),
        );
      cards.get(node.id).dataset.node = node.id;
      const summary = node.tool ?? (node.input ? "input" : "agent");
      update(
        cards.get(node.id),
        { id: node.id, summary, output: graph.outputOf(node), ports: graph.portsOf(node) },
        contents,
      );
      this.mark(node.id);
    }
    for (const id of gone) {
      cards.get(id).remove();
      cards.delete(id);
    }
    this.#wires = graph.links().map((link) => {
      const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
      path.classList.toggle("after", link.port === undefined);
      const row = graph.portsOf(graph.node(link.to)).findIndex(({ name }) => name === link.port);
      return { ...link, path, down: row < 0 ? HEAD / 2 : HEAD + ROW * (row + 0.5) };
    });
    byId("edges").replaceChildren(...this.#wires.map(({ path }) => path));
    this.drawPlaces();
  }

  drawPlaces() {
    for (const id of this.cards.keys()) this.#place(id, this.graph.places.get(id));
    this.#bend(this.#wires, (id) => this.graph.places.get(id));
  }

  #place(id, [left, top]) {
    this.cards.get(id).style.translate = `${left}px ${top}px`;
  }

  outlet(id, [left, top] = this.graph.places.get(id)) {
    return [left + WIDTH, top + HEAD / 2];
  }

  #bend(wires, placeOf) {
    for (const { from, to, path, down } of wires) {
      const shape = curve(this.outlet(from, placeOf(from)), [placeOf(to)[0], placeOf(to)[1] + down]);
      if (shape !== path.getAttribute("d")) path.setAttribute("d", shape);
    }
  }

  /** Shows a node at a place that it doesn't have yet. */
  drag(id, place) {
    this.#place(id, place);
    this.#bend(
      this.#wires.filter(({ from, to }) => from === id || to === id),
      (other) => (other === id ? place : this.graph.places.get(other)),
    );
  }

  /** Shows a node's faults, and its state and value. */
  mark(id) {
    const [card, { state = "", output = "" } = {}] = [this.cards.get(id), this.states.get(id)];
    if (!card) return;
    const faults = this.faults.filter(({ node }) => node === id);
    card.dataset.state = state;
    card.classList.toggle("faulty", faults.length > 0);
    card.classList.toggle("selected", id === this.selected);
    card.querySelector(".value").textContent = [state, output.slice(0, 80)].filter(Boolean).join(": ");
    for (const port of card.querySelectorAll(".in"))
      port.classList.toggle(
        "faulty",
        faults.some((fault) => fault.port === port.dataset.port),
      );
  }

  select(id) {
    const before = this.selected;
    if (id === before) return;
    this.selected = id;
    for (const changed of [before, id]) this.mark(changed);
    this.onSelect();
  }

  say(text = "", tone = "note") {
    Object.assign(byId("said"), { className: tone }).replaceChildren(...prose(text));
  }

  beginJoin(id) {
    this.joining = id;
    this.say(id ? `Joining \`${id}\`: choose an input, or press Escape.` : "");
    byId("wire").removeAttribute("d");
  }

  endJoin(to, port) {
    const from = this.joining;
    this.beginJoin(null);
    if (!this.graph.node(from)) return;
    const objection = this.graph.objection(from, to, port);
    if (objection) this.say(objection, "bad");
    else this.graph.join(from, to, port);
  }

  /** A point of the window as a point of the graph. */
  pointAt(x, y) {
    const [box, { left, top, scale }] = [this.element.getBoundingClientRect(), this.view];
    return [(x - box.left - left) / scale, (y - box.top - top) / scale];
  }

  get middle() {
    const box = this.element.getBoundingClientRect();
    return this.pointAt(box.left + box.width / 2, box.top + box.height / 2);
  }

  pan(right, down) {
    const view = Object.assign(this.view, { left: this.view.left + right, top: this.view.top + down });
    byId("sheet").style.transform = `translate(${view.left}px, ${view.top}px) scale(${view.scale})`;
  }

  zoom(factor, [x, y] = this.middle) {
    const before = this.view.scale;
    this.view.scale = Math.min(2, Math.max(0.05, before * factor));
    this.pan(x * (before - this.view.scale), y * (before - this.view.scale));
  }

  fit(nodes = this.graph.nodes) {
    if (!nodes.length) return this.pan(0, 0);
    const boxes = nodes.map((node) => [...this.graph.places.get(node.id), heightOf(this.graph, node)]);
    const [left, top] = [0, 1].map((side) => Math.min(...boxes.map((box) => box[side])));
    const width = Math.max(...boxes.map(([x]) => x + WIDTH)) - left;
    const height = Math.max(...boxes.map(([, y, tall]) => y + tall)) - top;
    const { clientWidth, clientHeight } = this.element;
    const scale = Math.min(1, (clientWidth - 2 * MARGIN) / width, (clientHeight - 2 * MARGIN) / height);
    this.view = { scale, left: -left * scale, top: -top * scale };
    this.pan((clientWidth - width * scale) / 2, (clientHeight - height * scale) / 2);
  }

  /** Pans to a node that is out of view. */
  reveal(id) {
    const [box, card] = [this.element, this.cards.get(id)].map((element) => element.getBoundingClientRect());
    const shift = (start, end) =>
      Math.max(0, box[start] + MARGIN - card[start]) || Math.min(0, box[end] - MARGIN - card[end]);
    this.pan(shift("left", "right"), shift("top", "bottom"));
  }
}
