// The search on the Tools page. It is kept in the address, so Back returns to it.
import { all, byId } from "./dom.js";
import { ranked } from "./rank.js";

const text = (item, selector) => item.querySelector(selector).textContent;
const tools = all(".group li").map((item) => ({
  item,
  name: text(item, ".name"),
  group: item.dataset.group,
  about: text(item, ".about"),
}));
const search = byId("search");

function show() {
  const typed = search.value.trim();
  const found = ranked(tools, typed);
  byId("ranked").replaceChildren(...(typed ? found.map(({ item }) => item.cloneNode(true)) : []));
  byId("ranked").hidden = !typed;
  for (const group of all(".group")) group.hidden = Boolean(typed);
  byId("nothing").hidden = found.length > 0;
  history.replaceState(null, "", typed ? `?${new URLSearchParams({ q: typed })}` : location.pathname);
}

search.value ||= new URLSearchParams(location.search).get("q") ?? "";
search.addEventListener("input", show);
show();
