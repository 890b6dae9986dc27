// What every page does: it shows where it is, and keeps up with the agent.
import { get, poll } from "./api.js";
import { all, byId, decorate, flash, update } from "./dom.js";
import { revealError } from "./fields.js";
import { followJob, startOnSubmit } from "./job.js";
import { showPending } from "./pending.js";
import { loadPictures } from "./pictures.js";
import { holdButtons } from "./questions.js";

const [, secretPath, page] = location.pathname.split("/");
localStorage.setItem("home", `/${secretPath}/`);

// A section's link is the plural of its pages' names.
const links = all("header nav a");
links.find((link) => link.getAttribute("href").startsWith(page.split("-")[0]))?.setAttribute("aria-current", "page");

const freshAsSent = new Map(all("[data-fresh]").map((place) => [place, place.innerHTML]));
decorate(document);
loadPictures(document);
byId("connection")?.focus();
revealError(document);
all("[data-approval]").forEach(holdButtons);

for (const place of all("[data-job]")) {
  const look = followJob(place, place.dataset.job);
  const form = place.querySelector(":scope > form");
  if (form) startOnSubmit(form, look);
}

for (const button of all("[data-add]")) {
  button.addEventListener("click", () => {
    const field = byId(button.dataset.to);
    field.value = [...new Set([...field.value.split("\n"), button.dataset.add])].filter(Boolean).join("\n");
    field.dispatchEvent(new Event("input", { bubbles: true }));
  });
}

// What Connect found was true of the values that it tried.
byId("settings")?.addEventListener("input", () => byId("connection")?.remove());

async function refresh() {
  const now = new DOMParser().parseFromString(await get(location.href), "text/html");
  for (const [place, sent] of freshAsSent) {
    const fresh = now.getElementById(place.id);
    if (!fresh || fresh.innerHTML === sent) continue;
    freshAsSent.set(place, fresh.innerHTML);
    place.replaceChildren(...decorate(fresh).childNodes);
  }
  if (page === "approvals") {
    showPending(byId("pending"), decorate(now));
    byId("none").hidden = byId("pending").children.length > 0;
  }
}

const warn = (texts, tone) => update(byId("warnings"), texts, () => texts.map((text) => flash(text, tone)));

poll(
  async () => {
    if (document.hidden) return;
    const { warnings, approvals } = await get("status");
    warn(warnings, "warn");
    links.find((link) => link.getAttribute("href") === "approvals").dataset.count = approvals || "";
    if (freshAsSent.size || page === "approvals") await refresh();
  },
  (error) => warn([error.message], "bad"),
);
