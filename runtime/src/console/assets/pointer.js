// The board under a mouse, a pen or a finger.
import { curve } from "./board.js";
import { byId } from "./dom.js";

export const nodeOf = (element) => element?.closest("[data-node]")?.dataset.node ?? null;

/** Follows the pointer until it is let go. A press that hardly moves is a click, and calls neither. */
export function track(start, onMove, onDrop) {
  const following = new AbortController();
  let hasMoved = false;
  const on = (name, handle) => addEventListener(name, handle, { signal: following.signal });
  on("pointermove", (event) => {
    hasMoved ||= Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > 3;
    if (hasMoved) onMove(event);
  });
  for (const name of ["pointerup", "pointercancel"]) {
    on(name, (event) => {
      following.abort();
      if (hasMoved) onDrop(event);
    });
  }
}

function drawEdge(board, start, from) {
  const portAt = ({ clientX, clientY }) => document.elementFromPoint(clientX, clientY)?.closest(".port.in");
  const move = (event) => {
    const port = portAt(event);
    const objection = port && board.graph.objection(from, nodeOf(port), port.dataset.port);
    board.joining = from;
    board.say(objection ?? "", "bad");
    byId("wire").classList.toggle("refused", Boolean(objection));
    byId("wire").setAttribute("d", curve(board.outlet(from), board.pointAt(event.clientX, event.clientY)));
  };
  track(start, move, (event) => {
    const port = portAt(event);
    if (port) board.endJoin(nodeOf(port), port.dataset.port);
    else board.beginJoin(null);
  });
}

function moveNode(board, start, id) {
  const [left, top] = board.graph.places.get(id);
  const { scale } = board.view;
  const placeAt = ({ clientX, clientY }) =>
    [left + (clientX - start.clientX) / scale, top + (clientY - start.clientY) / scale].map(Math.round);
  let place = [left, top];
  track(
    start,
    (event) => board.drag(id, (place = placeAt(event))),
    () => board.graph.edit(() => board.graph.places.set(id, place)),
  );
}

function pan(board, start) {
  let last = start;
  const move = (event) => {
    board.pan(event.clientX - last.clientX, event.clientY - last.clientY);
    last = event;
  };
  track(start, move, () => {});
}

export function usePointer(board) {
  board.element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    const id = nodeOf(event.target);
    board.select(id);
    if (event.target.closest(".port.out")) drawEdge(board, event, id);
    else if (id) moveNode(board, event, id);
    else pan(board, event);
  });
  // Enter on a port is a click too.
  board.element.addEventListener("click", ({ target }) => {
    const port = target.closest(".port");
    if (port?.matches(".out")) board.beginJoin(nodeOf(port));
    else if (port && board.joining) board.endJoin(nodeOf(port), port.dataset.port);
  });
  const zoom = (event) => {
    event.preventDefault();
    board.zoom(event.deltaY < 0 ? 1.1 : 1 / 1.1, board.pointAt(event.clientX, event.clientY));
  };
  board.element.addEventListener("wheel", zoom, { passive: false });
}
