// Shows the latest job of a name, whichever tab started it.
import { address, get, poll, post } from "./api.js";
import { make, prose, showDiff } from "./dom.js";
import { showErrors } from "./fields.js";
import { paint } from "./pictures.js";
import { showQuestions } from "./questions.js";

function reset(part) {
  part(".live").hidden = false;
  part("progress").removeAttribute("value");
  Object.assign(part(".status"), { textContent: "running", className: "badge status warn" });
  for (const name of [".partial", ".result", ".diff"]) Object.assign(part(name), { hidden: true, textContent: "" });
}

function showResult(part, { result, failure, diff }) {
  const tone = failure === "pending" ? "warn" : failure ? "bad" : "good";
  showDiff(part(".diff"), diff);
  Object.assign(part(".result"), { hidden: false, className: `result ${tone}` });
  part(".result").replaceChildren(...(failure ? prose(result) : [result || "(no output)"]));
  Object.assign(part(".status"), {
    textContent: failure?.replace("_", " ") ?? "done",
    className: `badge status ${tone}`,
  });
}

function show(part, line) {
  if ("result" in line) showResult(part, line);
  else if ("partial" in line) Object.assign(part(".partial"), { hidden: false }).append(`${line.partial}\n`);
  else if ("progress" in line) {
    const { done, total, message } = line.progress;
    if (total) Object.assign(part("progress"), { max: total, value: done ?? 0 });
    part(".status").textContent = message ? `running: ${message}` : "running";
  }
}

/** `place` holds the markup of `live.html`. Gives the function that has it look at once. */
export function followJob(place, name, { onStart = () => {}, onLine = () => {} } = {}) {
  const part = (selector) =>
    place.querySelector(selector === ".live" ? selector : `.live > ${selector}, .live > p > ${selector}`);
  const seen = { name, id: "", lines: 0 };
  const look = async () => {
    const news = await get(address("job", seen));
    if (!news) return false;
    if (news.id !== seen.id) {
      Object.assign(seen, { id: news.id, lines: 0 });
      reset(part);
      part(".pictures").replaceChildren();
      onStart();
    }
    seen.lines += news.lines.length;
    for (const line of news.lines) {
      show(part, line);
      onLine(line);
    }
    for (const base64 of news.pictures)
      paint(part(".pictures").appendChild(make("canvas", { role: "img", ariaLabel: "A picture" })), base64);
    showQuestions(part(".questions"), news.questions, () => now());
    part("progress").hidden = !news.running;
    part(".stop").hidden = !(news.running && news.stoppable);
    return news.running;
  };
  const now = poll(look);
  part(".stop").addEventListener("click", () => post(address("stop", { name })).then(now));
  return now;
}

/** Has a form start its job. `more` gives fields to send beside its own. */
export function startOnSubmit(form, onStarted, more = () => ({})) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    showErrors(form);
    try {
      await post(form.getAttribute("action"), { ...Object.fromEntries(new FormData(form)), ...more() });
      onStarted();
    } catch (error) {
      showErrors(form, error.errors);
    }
  });
}
