// Whatever comes from the server goes into the page as textContent, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const all = (selector, inside = document) => [...inside.querySelectorAll(selector)];
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

// A section's link is the plural of its pages' names.
const page = location.pathname.split("/").pop();
all("header nav a").find((link) => link.getAttribute("href").startsWith(page))?.setAttribute("aria-current", "page");

byId("search")?.addEventListener("input", ({ target }) => {
  const words = target.value.toLowerCase().split(/\s+/);
  for (const group of all(".group")) {
    for (const tool of all("li", group)) {
      const text = `${group.firstElementChild.textContent} ${tool.textContent}`.toLowerCase();
      tool.hidden = !words.every((word) => text.includes(word));
    }
    group.hidden = all("li", group).every((tool) => tool.hidden);
  }
  byId("nothing").hidden = all(".group").some((group) => !group.hidden);
});

for (const button of all("[data-add]")) {
  button.addEventListener("click", () => {
    const field = byId(button.dataset.to);
    field.value = [...new Set([...field.value.split("\n"), button.dataset.add])].filter(Boolean).join("\n");
  });
}

function showNode(id, state, output) {
  for (const shown of all("[data-node]").filter((it) => id === null || it.dataset.node === id)) {
    shown.dataset.state = state;
    if (shown.matches("details")) {
      shown.querySelector(".badge").textContent = state;
      shown.querySelector("pre").textContent = output;
      shown.open ||= state === "failed";
    }
  }
}

function showDiff(place, diff) {
  const kind = (line) => ({ "+": "added", "-": "removed" })[line[0]] ?? "";
  place.replaceChildren(...diff.split(/(?<=\n)/).map((line) => make("span", { textContent: line, className: kind(line) })));
  return Object.assign(place, { hidden: !diff });
}

for (const place of all("pre.diff")) showDiff(place, place.textContent);

function ask({ question, prompt, detail, diff, options }) {
  const form = make("form", { className: "question" });
  form.append(make("p", { textContent: prompt }));
  if (detail) form.append(make("pre", { textContent: detail }));
  if (diff) form.append(showDiff(make("pre", { className: "diff" }), diff));
  const typed = options.length ? null : form.appendChild(make("input", { ariaLabel: prompt }));
  for (const option of typed ? ["Send"] : options) form.append(make("button", { textContent: option, value: option }), " ");
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    fetch("answer", { method: "POST", body: new URLSearchParams({ question, answer: (typed ?? event.submitter).value }) });
    form.remove();
  });
  byId("questions").append(form);
  // The question takes the focus and its first button doesn't, so that a stray Enter approves nothing.
  (typed ?? Object.assign(form, { tabIndex: -1 })).focus();
}

function finish(text, failure, diff = "") {
  showDiff(byId("diff"), diff);
  Object.assign(byId("result"), { hidden: false, textContent: text || "(no output)", className: failure ? "bad" : "good" });
  byId("status").textContent = failure ? failure.replace("_", " ") : "done";
}

function show(message) {
  if ("question" in message) ask(message);
  else if ("node" in message) showNode(message.node, message.state, message.output);
  else if ("result" in message) finish(message.result, message.failure, message.diff);
  else if ("partial" in message) Object.assign(byId("partial"), { hidden: false }).append(`${message.partial}\n`);
  else {
    const { done, total, message: text } = message.progress;
    if (total) Object.assign(byId("bar"), { max: total, value: done ?? 0 });
    byId("status").textContent = text ?? "";
  }
}

async function follow(form, signal) {
  const response = await fetch(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)), signal });
  if (!response.ok) throw new Error(`The console answered ${response.status} ${response.statusText}.`);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop();
    lines.forEach((line) => show(JSON.parse(line)));
  }
}

for (const form of all("form[data-live]")) {
  let running = null;
  const setRunning = (controller) => {
    running = controller;
    byId("bar").hidden = byId("stop").hidden = !controller;
    byId("questions").replaceChildren();
  };
  byId("stop").addEventListener("click", () => running?.abort());
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (running) return;
    setRunning(new AbortController());
    byId("live").hidden = false;
    byId("bar").removeAttribute("value");
    byId("status").textContent = "running";
    for (const id of ["partial", "result", "diff"]) Object.assign(byId(id), { hidden: true, textContent: "" });
    showNode(null, "waiting", "");
    await follow(form, running.signal).catch((error) =>
      error.name === "AbortError" ? finish("Stopped.", "cancelled") : finish(error.message, "failed"));
    setRunning(null);
  });
}
