// Edits the selected node and tests it alone, or with none selected edits the workflow itself.
import { button, byId, flash, make, prose } from "./dom.js";
import { read, takesText, written } from "./values.js";

/** While one of its own fields makes an edit, it isn't built anew, which would take the focus from the next. */
let isEditing = false;

/** `set` throws if it can't take what was typed. */
function field(label, control, set, help = "") {
  const error = make("p", { className: "error", role: "alert" });
  control.ariaLabel = label;
  control.addEventListener("change", () => {
    isEditing = true;
    try {
      set(control.type === "checkbox" ? control.checked : control.value);
      error.textContent = "";
    } catch (why) {
      error.textContent = why.message;
    }
    isEditing = false;
  });
  return make(
    "div",
    { className: "field" },
    make("label", {}, make("code", {}, label), " ", control),
    make("p", { className: "help" }, ...prose(help)),
    error,
  );
}

const line = (value = "") => make("input", { value, spellcheck: false });
const lines = (value = "") => make("textarea", { value, rows: 1, spellcheck: false });
const tick = (checked) => make("input", { type: "checkbox", checked: Boolean(checked) });

/** Sets a key, or with `undefined` removes it. */
const setKey = (graph, holder, key, value) =>
  graph.edit(() => (value === undefined ? delete holder[key] : (holder[key] = value)));

function portField(graph, node, { name, type, about }, samples) {
  const sources = graph.sourcesOf(node.id, name);
  const help = `${takesText(type) ? type : `${type}, as JSON`}. ${about ?? ""}`;
  if (sources.length) {
    const sample = field(
      name,
      lines(),
      (typed) => (typed === "" ? samples.delete(name) : samples.set(name, read(typed, type))),
      `A value for Test alone: ${help}`,
    );
    sample.append(...sources.map((from) => button(`From ${from} ✕`, () => graph.unjoin(node.id, name, from))));
    return sample;
  }
  if (!node.tool) return "";
  const set = (value) =>
    graph.edit(() => (value === undefined ? delete node.args?.[name] : ((node.args ??= {})[name] = value)));
  const box = lines(written(node.args?.[name], type));
  const shown = field(name, box, (typed) => set(typed === "" ? undefined : read(typed, type)), help);
  if (type === "text")
    shown.append(
      field("empty text", tick(node.args?.[name] === ""), (isEmpty) => set(isEmpty ? (box.value = "") : undefined)),
    );
  return shown;
}

function inputFields(graph, node) {
  const type = () => graph.outputOf(node);
  const types = make(
    "select",
    {},
    ...Object.keys(graph.joins).map((name) => make("option", { selected: name === type() }, name)),
  );
  const isOptional = tick("default" in node);
  const setDefault = (typed) => {
    setKey(graph, node, "default", typed === "" ? null : read(typed, type()));
    isOptional.checked = true;
  };
  return [
    field("type", types, (chosen) => setKey(graph, node, "input", chosen)),
    field("optional", isOptional, (is) => setKey(graph, node, "default", is ? null : undefined)),
    field("default", lines(node.default === null ? "" : written(node.default, type())), setDefault),
  ];
}

/** A workflow of this node and nothing else. */
function alone(node, samples) {
  const { id, tool, args, agent } = node;
  const only = tool
    ? { id, tool, args: { ...args, ...Object.fromEntries(samples) } }
    : { id, agent: [agent, samples.get("text")].filter(Boolean).join("\n\n") };
  return JSON.stringify({ version: 1, nodes: [only] });
}

function nodeFields(board, node, test) {
  const { graph } = board;
  const samples = new Map();
  const rename = (id) => {
    graph.rename(node.id, id);
    board.selected = id;
    board.mark(id);
  };
  const setAfter = (typed) => setKey(graph, node, "after", typed.match(/[^\s,]+/g) ?? undefined);
  const fields = [
    make("h2", {}, node.tool ?? (node.input ? "Input" : "Agent")),
    make("p", { className: "help" }, ...prose(graph.tools.get(node.tool)?.about ?? "")),
    field("id", line(node.id), rename),
  ];
  if (node.input) fields.push(...inputFields(graph, node));
  if (typeof node.agent === "string")
    fields.push(field("prompt", lines(node.agent), (typed) => setKey(graph, node, "agent", typed)));
  fields.push(...graph.portsOf(node).map((port) => portField(graph, node, port, samples)));
  fields.push(
    field("description", lines(node.description), (typed) => setKey(graph, node, "description", typed || undefined)),
  );
  if (!node.input)
    fields.push(
      field("after", line(node.after?.join(", ")), setAfter, "Nodes to wait for, without taking their values."),
    );
  fields.push(
    field("is the result", tick(graph.file.output === node.id), (is) =>
      setKey(graph, graph.file, "output", is ? node.id : undefined),
    ),
  );
  if (!node.input)
    fields.push(
      button("Test", () => test(alone(node, samples)), ""),
      " ",
    );
  return [...fields, button("Remove", () => graph.remove(node.id), "deny"), make("div", { id: "findings" })];
}

function workflowFields(graph) {
  const { file } = graph;
  return [
    make("h2", {}, "Workflow"),
    field(
      "name",
      line(file.name),
      (typed) => setKey(graph, file, "name", typed || undefined),
      "By default the file's.",
    ),
    field("description", lines(file.description), (typed) => setKey(graph, file, "description", typed || undefined)),
    field(
      "is a tool",
      tick(file.tool),
      (is) => setKey(graph, file, "tool", is || undefined),
      "Offers it to the model, once it is saved.",
    ),
  ];
}

export function inspect(board, test) {
  if (isEditing) return;
  const node = board.graph.node(board.selected);
  byId("inspector").replaceChildren(...(node ? nodeFields(board, node, test) : workflowFields(board.graph)));
  showFindings(board);
}

/** The selected node's faults, and the whole of what it gave in the last run. */
export function showFindings({ faults, states, selected }) {
  const own = faults.filter(({ node }) => node === selected).map(({ text }) => flash(text, "bad"));
  byId("findings")?.replaceChildren(...own, make("pre", {}, states.get(selected)?.output ?? ""));
}
