// Where nodes and ports are, and an arrangement in which all edges run from left to right.

export const WIDTH = 190;
export const HEAD = 46;
export const ROW = 22;
const COLUMN = WIDTH + 80;
const GAP = 24;
/** A longer chain goes on in a band below, or it could only be seen as a thin line. */
const COLUMNS_IN_BAND = 14;

export const heightOf = (graph, node) => HEAD + ROW * (graph.portsOf(node).length + 1);

/** Each node's longest distance from a start. A file may hold a cycle, whose nodes are placed all the same. */
function depths(graph, links) {
  const depth = new Map(graph.nodes.map(({ id }) => [id, 0]));
  const leaving = Map.groupBy(links, ({ from }) => from);
  const waiting = new Map([...Map.groupBy(links, ({ to }) => to)].map(([id, arriving]) => [id, arriving.length]));
  const ready = [...depth.keys()].filter((id) => !waiting.has(id));
  for (const id of ready) {
    for (const { to } of leaving.get(id) ?? []) {
      depth.set(to, Math.max(depth.get(to), depth.get(id) + 1));
      waiting.set(to, waiting.get(to) - 1);
      if (!waiting.get(to)) ready.push(to);
    }
  }
  return depth;
}

export function arranged(graph) {
  const links = graph.links();
  const [depth, arriving] = [depths(graph, links), Map.groupBy(links, ({ to }) => to)];
  const columns = [...Map.groupBy(graph.nodes, ({ id }) => depth.get(id))].sort(([one], [other]) => one - other);
  const places = new Map();
  // Near its sources, so that few edges cross.
  const pull = ({ id }) =>
    (arriving.get(id) ?? []).reduce((sum, { from }, _, all) => sum + (places.get(from)?.[1] ?? 0) / all.length, 0);
  let [bandTop, bottom] = [0, 0];
  columns.forEach(([, nodes], column) => {
    if (column && column % COLUMNS_IN_BAND === 0) bandTop = bottom + 2 * GAP;
    let top = bandTop;
    for (const node of nodes.toSorted((one, other) => pull(one) - pull(other))) {
      places.set(node.id, [(column % COLUMNS_IN_BAND) * COLUMN, top]);
      top += heightOf(graph, node) + GAP;
    }
    bottom = Math.max(bottom, top);
  });
  return places;
}
