// Shows a chat as the console has it. The page keeps nothing that a reload would lose.
import { address, get, poll, post } from "./api.js";
import { setUpComposer, showRefusal } from "./composer.js";
import { byId, flash, fragment, make, prose, update } from "./dom.js";
import { followJob } from "./job.js";
import { answerInPlace, showPending } from "./pending.js";
import { loadPictures } from "./pictures.js";
import { showQuestions } from "./questions.js";

const name = byId("chat").dataset.session;
const seen = { name };

function showHistory({ entries, blocks }) {
  seen.entries = entries;
  const history = byId("history");
  blocks.forEach((html, place) =>
    update(history.children[place] ?? history.appendChild(make("div")), html, () => {
      const block = fragment(html);
      loadPictures(block);
      return block;
    }),
  );
}

function runningCall({ label, progress, output }) {
  const bar = make("progress", progress?.total ? { max: progress.total, value: progress.done ?? 0 } : {});
  const about = make("p", { className: "help" }, [label, progress?.message].filter(Boolean).join(": "));
  return make("div", { className: "running" }, about, bar, make("pre", {}, output));
}

function showLive({ reply, live, questions, unread }) {
  byId("unread").textContent = unread ? `Messages that wait for the model's next turn: ${unread}` : "";
  byId("thinking").hidden = !live.thinking;
  byId("thinking").lastElementChild.textContent = live.thinking;
  update(byId("arriving"), reply, fragment);
  update(byId("calls"), questions.length ? [] : Object.values(live.calls), (calls) => calls.map(runningCall));
  update(byId("notes"), live.notes, (notes) =>
    notes.map(({ text, is_error }) => flash(text, is_error ? "bad" : "note")),
  );
  update(byId("panels"), Object.values(live.panels), (panels) => panels.map((text) => make("pre", {}, text)));
}

function showControls({ running, model, mode, usage, context, live }) {
  byId("stop").hidden = !running;
  byId("send").textContent = running ? "Steer" : "Send";
  if (document.activeElement !== byId("model")) byId("model").value = model ?? "";
  if (document.activeElement !== byId("mode")) byId("mode").value = mode;
  const cost = typeof usage.cost === "number" ? `cost ${usage.cost.toFixed(4)}` : "";
  const full = `context ${Math.round((100 * context.tokens) / context.window)}% full`;
  byId("usage").textContent = [`${usage.input} tokens in, ${usage.output} out`, cost, full, live.status]
    .filter(Boolean)
    .join(" · ");
}

const showTrouble = (error) => byId("trouble").replaceChildren(...prose(error?.message ?? ""));

const look = poll(async () => {
  const news = await get(address("chat-news", seen));
  const page = document.documentElement;
  const wasAtEnd = page.scrollHeight - scrollY - innerHeight < 40;
  showTrouble();
  if (news.history) showHistory(news.history);
  showLive(news);
  showQuestions(byId("questions"), news.questions, () => look());
  showPending(byId("pending"), fragment(news.pending));
  showControls(news);
  if (wasAtEnd) scrollTo(0, page.scrollHeight);
  return news.running;
}, showTrouble);

const control = (action, value = "") =>
  post(address("chat-control", { name }), { action, value })
    .then(() => showRefusal(), showRefusal)
    .then(look);

setUpComposer(name, look);
answerInPlace(byId("pending"), `chat:${name}`, followJob(byId("answered"), `chat:${name}`));
byId("composer").addEventListener("submit", () => (byId("answered").firstElementChild.hidden = true));
byId("stop").addEventListener("click", () => control("stop"));
for (const setting of ["mode", "model"])
  byId(setting).addEventListener("change", ({ target }) => control(setting, target.value));
byId("model").addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  byId("message").focus();
});
