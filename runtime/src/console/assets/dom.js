// Builds elements. Text becomes markup only in `fragment`, which takes nothing but what the console has escaped.

export const byId = (id) => document.getElementById(id);
export const all = (selector, inside = document) => [...inside.querySelectorAll(selector)];

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const button = (text, onclick, className = "quiet") =>
  make("button", { type: "button", className, onclick }, text);

/** The pieces of a text, with what is between backticks as code. */
export const prose = (text) =>
  text.split(/`([^`]*)`/).map((piece, place) => (place % 2 ? make("code", {}, piece) : piece));

export const flash = (text, tone) => make("p", { className: `flash ${tone}` }, ...prose(text));

export function showDiff(place, diff) {
  const kind = (line) => ({ "+": "added", "-": "removed" })[line[0]] ?? "";
  place.replaceChildren(...diff.split(/(?<=\n)/).map((line) => make("span", { className: kind(line) }, line)));
  return Object.assign(place, { hidden: !diff });
}

export function decorate(inside) {
  for (const place of all("pre.diff", inside)) showDiff(place, place.textContent);
  for (const time of all("time", inside)) time.textContent = new Date(time.dateTime).toLocaleString();
  for (const place of all("[data-prose]", inside)) place.replaceChildren(...prose(place.textContent));
  return inside;
}

export const fragment = (html) => decorate(make("template", { innerHTML: html }).content);

const shown = new WeakMap();

/** Fills a place unless it already shows this value, so that a selection or the focus in it survives. */
export function update(place, value, build) {
  const key = JSON.stringify(value);
  if (shown.get(place) === key) return;
  shown.set(place, key);
  place.replaceChildren(...[build(value)].flat());
}
