// The canvas by keyboard.
import { byId } from "./dom.js";
import { nodeOf } from "./pointer.js";

const STEP = 20;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** The ids of the toolbar's buttons. */
const BUTTONS = { "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", f: "fit", l: "arrange" };

/** Gives false for a key that means nothing here. */
function onBoard(board, { key, target }) {
  const { graph } = board;
  const [id, port] = [nodeOf(target), target.dataset.port];
  const isDelete = key === "Delete" || key === "Backspace";
  if (ARROWS[key] && id) {
    graph.edit(() =>
      graph.places.set(
        id,
        graph.places.get(id).map((at, side) => at + STEP * ARROWS[key][side]),
      ),
    );
    board.reveal(id);
  } else if (ARROWS[key]) board.pan(...ARROWS[key].map((way) => -3 * STEP * way));
  else if (isDelete && port) graph.unjoin(id, port);
  else if (isDelete && id) {
    board.element.focus();
    graph.remove(id);
  } else if (key === "Enter" && target.matches(".node")) byId("inspector").querySelector("input").focus();
  else if (key === "Escape" && board.joining) board.beginJoin(null);
  else if (key === "Escape") {
    board.select(null);
    board.element.focus();
  } else if (BUTTONS[key]) byId(BUTTONS[key]).click();
  else return false;
  return true;
}

function anywhere(board, event) {
  const key = event.key.toLowerCase();
  const isTyping = event.target.matches("input, textarea, select");
  if (!event.ctrlKey && !event.metaKey) {
    if (key === "/" && !isTyping) byId("search").select();
    else if (key === "escape" && isTyping) (board.cards.get(board.selected) ?? board.element).focus();
    else return board.element.contains(event.target) && onBoard(board, event);
  } else if (key === "s" || key === "enter") {
    // A field gives its value when it is left.
    if (isTyping) event.target.blur();
    if (key === "s") byId("save").click();
    else byId("run").querySelector("form").requestSubmit();
  } else if (isTyping) return false;
  else if (key === "y" || (key === "z" && event.shiftKey)) board.graph.redo();
  else if (key === "z") board.graph.undo();
  else return false;
  return true;
}

export function useKeys(board) {
  addEventListener("keydown", (event) => anywhere(board, event) && event.preventDefault());
  board.element.addEventListener("focusin", ({ target }) => {
    const id = nodeOf(target);
    if (!id) return;
    board.select(id);
    if (target.matches(":focus-visible")) board.reveal(id);
  });
}
