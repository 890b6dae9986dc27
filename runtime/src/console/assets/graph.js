// A workflow's file as it is being edited, with undo. It knows nothing of the page.
import { parse } from "./values.js";

const MOST_UNDOS = 200;

function target({ to }) {
  const [id, ...port] = to.split(".");
  return { to: id, port: port.join(".") };
}

export class Graph {
  #past = [];
  #future = [];
  onChange = () => {};

  constructor({ file, places, tools, joins }) {
    this.file = parse(file);
    this.places = new Map(Object.entries(places));
    this.tools = new Map(tools.map((tool) => [tool.name, tool]));
    this.joins = joins;
  }

  get nodes() {
    return this.file.nodes;
  }
  get edges() {
    return this.file.edges ?? [];
  }
  get canUndo() {
    return this.#past.length > 0;
  }
  get canRedo() {
    return this.#future.length > 0;
  }
  get text() {
    return JSON.stringify(this.file);
  }
  get snapshot() {
    return JSON.stringify([this.file, [...this.places]]);
  }

  node(id) {
    return this.nodes.find((node) => node.id === id);
  }

  /** Every edge and every `after` between nodes that exist. The latter have no port. */
  links() {
    const ids = new Set(this.nodes.map(({ id }) => id));
    const waits = this.nodes.flatMap(({ id, after }) => (after ?? []).map((from) => ({ from, to: id })));
    const edges = this.edges.map((edge) => ({ from: edge.from, ...target(edge) }));
    return [...edges, ...waits].filter(({ from, to }) => ids.has(from) && ids.has(to));
  }

  sourcesOf(id, port) {
    return this.edges.filter(({ to }) => to === `${id}.${port}`).map(({ from }) => from);
  }

  /** With those that only the file names, so that a faulty edge or value can be removed. */
  portsOf(node) {
    const own =
      typeof node.agent === "string" ? [{ name: "text", type: "text" }] : (this.tools.get(node.tool)?.ports ?? []);
    const joined = this.edges.filter(({ to }) => to.startsWith(`${node.id}.`)).map((edge) => target(edge).port);
    const others = [...new Set([...joined, ...Object.keys(node.args ?? {})])].filter((name) =>
      own.every((port) => port.name !== name),
    );
    return [...own, ...others.map((name) => ({ name, type: "any" }))];
  }

  outputOf(node) {
    const type =
      node.input?.trim().toLowerCase() ?? (typeof node.agent === "string" ? "text" : this.tools.get(node.tool)?.output);
    return Object.hasOwn(this.joins, type) ? type : "any";
  }

  /** Why this edge can't be drawn, if it can't. */
  objection(from, to, port) {
    const gives = this.outputOf(this.node(from));
    const takes = this.portsOf(this.node(to)).find(({ name }) => name === port).type;
    const sources = this.sourcesOf(to, port);
    if (!this.joins[gives].includes(takes)) {
      const advice = gives === "text" && takes === "json" ? " Put `json_parse` between them." : "";
      return `\`${to}.${port}\` takes ${takes}, and \`${from}\` gives ${gives}.${advice}`;
    }
    if (sources.includes(from)) return "These are joined already.";
    if (sources.length && takes !== "text") return `\`${to}.${port}\` has an edge, and only a text port takes several.`;
    const leaving = Map.groupBy(this.links(), (link) => link.from);
    const reached = new Set([to]);
    for (const id of reached) for (const link of leaving.get(id) ?? []) reached.add(link.to);
    return reached.has(from) ? `\`${from}\` would depend on itself.` : null;
  }

  /** Makes one step that can be undone. */
  edit(change) {
    const before = this.snapshot;
    change();
    if (this.snapshot === before) return;
    this.#past = [...this.#past.slice(-MOST_UNDOS), before];
    this.#future = [];
    this.onChange();
  }

  undo() {
    this.#travel(this.#past, this.#future);
  }
  redo() {
    this.#travel(this.#future, this.#past);
  }

  #travel(from, to) {
    if (!from.length) return;
    to.push(this.snapshot);
    const [file, places] = parse(from.pop());
    Object.assign(this, { file, places: new Map(places) }).onChange();
  }

  /** Gives the new node's id. */
  add(stem, fields, place) {
    let id = stem.slice(0, 60);
    for (let number = 2; this.node(id); number += 1) id = `${stem.slice(0, 60)}_${number}`;
    this.edit(() => {
      this.nodes.push({ id, ...fields });
      this.places.set(id, place.map(Math.round));
    });
    return id;
  }

  join(from, to, port) {
    this.edit(() => {
      this.file.edges = [...this.edges, { from, to: `${to}.${port}` }];
      delete this.node(to).args?.[port];
    });
  }

  unjoin(to, port, from) {
    this.edit(() => this.#keepEdges((edge) => edge.to !== `${to}.${port}` || (from && edge.from !== from)));
  }

  #keepEdges(isKept) {
    if (this.file.edges) this.file.edges = this.edges.filter(isKept);
  }

  remove(id) {
    this.edit(() => {
      this.file.nodes = this.nodes.filter((node) => node.id !== id);
      this.#keepEdges((edge) => edge.from !== id && target(edge).to !== id);
      for (const node of this.nodes) if (node.after) node.after = node.after.filter((other) => other !== id);
      if (this.file.output === id) delete this.file.output;
      this.places.delete(id);
    });
  }

  rename(old, id) {
    if (!/^[A-Za-z_][\w-]{0,63}$/.test(id)) throw new Error("use letters, digits, _ and -, and start with a letter");
    if (id !== old && this.node(id)) throw new Error("another node has this id");
    const renamed = (name) => (name === old ? id : name);
    this.edit(() => {
      this.node(old).id = id;
      for (const edge of this.edges)
        Object.assign(edge, { from: renamed(edge.from), to: edge.to.replace(/^[^.]*/, renamed) });
      for (const node of this.nodes) if (node.after) node.after = node.after.map(renamed);
      if (this.file.output === old) this.file.output = id;
      this.places = new Map([...this.places].map(([name, place]) => [renamed(name), place]));
    });
  }
}
