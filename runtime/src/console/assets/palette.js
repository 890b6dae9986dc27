// What can be put on the board: by dragging, by a click or by Enter.
import { byId, make } from "./dom.js";
import { WIDTH, heightOf } from "./layout.js";
import { track } from "./pointer.js";
import { ranked } from "./rank.js";

const KINDS = [
  { name: "input", about: "A value that the caller gives.", fields: { input: "text" } },
  { name: "agent", about: "Asks the model, and gives its reply.", fields: { agent: "" } },
];

/** Near the middle of the view, and below whatever is there. */
function freePlace({ graph, middle }) {
  const left = middle[0] - WIDTH / 2;
  const beside = graph.nodes.filter(({ id }) => Math.abs(graph.places.get(id)[0] - left) < WIDTH);
  return [
    left,
    Math.max(middle[1] - 160, ...beside.map((node) => graph.places.get(node.id)[1] + heightOf(graph, node) + 20)),
  ];
}

function add(board, { name, fields }, place) {
  const id = board.graph.add(name, fields ?? { tool: name }, place);
  board.cards.get(id).focus();
}

function offer(board, item) {
  const element = make(
    "button",
    { className: "offer", title: item.about },
    make("b", {}, item.name),
    make("span", {}, item.about.replaceAll("`", "")),
  );
  element.addEventListener("click", () => add(board, item, freePlace(board)));
  element.addEventListener("pointerdown", (start) => {
    const ghost = make("div", { className: "ghost" }, item.name);
    const move = ({ clientX, clientY }) =>
      (document.body.appendChild(ghost).style.translate = `${clientX}px ${clientY}px`);
    track(start, move, ({ clientX, clientY }) => {
      ghost.remove();
      if (board.element.contains(document.elementFromPoint(clientX, clientY)))
        add(board, item, board.pointAt(clientX, clientY));
    });
  });
  return element;
}

export function setUpPalette(board) {
  const items = [...KINDS, ...board.graph.tools.values()];
  const show = () =>
    byId("offers").replaceChildren(...ranked(items, byId("search").value).map((item) => offer(board, item)));
  byId("search").addEventListener("input", show);
  byId("search").addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    byId("offers").firstElementChild?.click();
  });
  show();
}
