// The page on which a workflow is drawn, checked, saved and run.
import { address, get, poll, post, postJson } from "./api.js";
import { Board } from "./board.js";
import { all, button, byId, fragment, make, prose, update } from "./dom.js";
import { Graph } from "./graph.js";
import { inspect, showFindings } from "./inspector.js";
import { followJob, startOnSubmit } from "./job.js";
import { useKeys } from "./keys.js";
import { arranged } from "./layout.js";
import { setUpPalette } from "./palette.js";
import { answerInPlace, showPending } from "./pending.js";
import { usePointer } from "./pointer.js";

const name = byId("canvas").dataset.file;
const opened = await get(address("canvas", { name }));
const graph = new Graph(opened);
const board = new Board(graph);
const complain = (error) => board.say(error.message, "bad");

if (graph.nodes.some(({ id }) => !graph.places.has(id))) graph.places = arranged(graph);
let saved = { digest: opened.digest, snapshot: graph.snapshot };
let checked = null;

function showFaults(faults) {
  board.faults = faults;
  for (const { id } of graph.nodes) board.mark(id);
  const row = ({ node, text }) =>
    button(make("span", {}, ...prose(text)), () => board.cards.get(node)?.focus(), "fault");
  byId("faults").replaceChildren(
    ...(faults.length ? faults.map(row) : [make("p", { className: "help" }, "None. It is ready to run.")]),
  );
  showFindings(board);
}

function showInputs(html) {
  const form = byId("inputs").closest("form");
  const typed = new FormData(form);
  update(byId("inputs"), html, fragment);
  for (const control of all("textarea, select, input[list]", form))
    if (typed.has(control.name)) control.value = typed.get(control.name);
}

async function check() {
  const draft = graph.text;
  if (draft === checked) return;
  checked = draft;
  const { faults, inputs } = await post(address("canvas-check", { name }), { draft });
  if (draft !== graph.text) return;
  showFaults(faults);
  if (inputs !== null) showInputs(inputs);
}

function showToolbar() {
  byId("saved").textContent = graph.snapshot === saved.snapshot ? "" : "not saved";
  byId("undo").disabled = !graph.canUndo;
  byId("redo").disabled = !graph.canRedo;
  byId("description").replaceChildren(...prose(graph.file.description ?? ""));
}

async function save() {
  const { snapshot, text: draft, places } = graph;
  const { digest, warning } = await postJson(address("canvas", { name }), {
    draft,
    digest: saved.digest,
    places: Object.fromEntries(places),
  });
  saved = { digest, snapshot };
  showToolbar();
  board.say(warning ? `Saved, but ${warning}` : "Saved.", warning ? "warn" : "good");
}

const lookAtTest = followJob(byId("tested"), `node:${name}`, {
  onLine: () => byId("tested").parentElement.scrollBy(0, byId("tested").parentElement.scrollHeight),
});
const test = (draft) => post(address("canvas-test", { name }), { draft }).then(lookAtTest, complain);

function setState(id, state) {
  board.states.set(id, state);
  board.mark(id);
  if (id === board.selected) showFindings(board);
}

const lookAtRun = followJob(byId("run"), `workflow:${name}`, {
  onStart: () => graph.nodes.forEach(({ id }) => setState(id, {})),
  onLine(line) {
    if ("node" in line) setState(line.node, line);
    if ("result" in line) lookForApprovals();
    if (line.failure !== "cancelled") return;
    for (const { id } of graph.nodes)
      if ((board.states.get(id)?.state ?? "running") === "running") setState(id, { state: "cancelled" });
  },
});

const lookForApprovals = poll(async () => {
  showPending(byId("pending"), fragment(await get(address("workflow-waiting", { name: graph.file.name ?? name }))));
  for (const { dataset } of byId("pending").children)
    if (!board.states.get(dataset.waits)?.state) setState(dataset.waits, { state: "waiting" });
});

let drawn = null;

graph.onChange = () => {
  showToolbar();
  // Moving nodes is the commonest edit, and changes nothing but their places. Undo makes new objects to edit.
  if (drawn?.file === graph.file && drawn.text === graph.text) return board.drawPlaces();
  drawn = { file: graph.file, text: graph.text };
  board.draw();
  inspect(board, test);
  check().catch(complain);
};
board.onSelect = () => {
  // What is being typed goes to the node that it was typed for.
  if (byId("inspector").contains(document.activeElement)) document.activeElement.blur();
  byId("tested").firstElementChild.hidden = true;
  inspect(board, test);
};

const actions = {
  save: () => save().catch(complain),
  revert: () => location.reload(),
  undo: () => graph.undo(),
  redo: () => graph.redo(),
  arrange() {
    graph.edit(() => (graph.places = arranged(graph)));
    board.fit();
  },
  fit: () => board.fit(),
  "zoom-in": () => board.zoom(1.25),
  "zoom-out": () => board.zoom(0.8),
};
for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
addEventListener("beforeunload", (event) => graph.snapshot !== saved.snapshot && event.preventDefault());

usePointer(board);
useKeys(board);
setUpPalette(board);
startOnSubmit(byId("run").querySelector("form"), lookAtRun, () => ({ draft: graph.text }));
answerInPlace(byId("pending"), `workflow:${name}`, lookAtRun);
graph.onChange();
board.fit();
