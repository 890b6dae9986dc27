// The cards of pending approvals.
import { post } from "./api.js";
import { all } from "./dom.js";
import { showErrors } from "./fields.js";
import { holdButtons } from "./questions.js";

/** Brings a place to the cards in `fresh`. A card that comes or goes moves the others, so their buttons wait. */
export function showPending(place, fresh) {
  const old = new Map([...place.children].map((card) => [card.dataset.approval, card]));
  const added = all("[data-approval]", fresh).filter((card) => !old.delete(card.dataset.approval));
  for (const card of old.values()) card.remove();
  place.append(...added);
  if (added.length || old.size) [...place.children].forEach(holdButtons);
}

/** Has the cards in a place answer without leaving the page, as a job of this name. */
export function answerInPlace(place, job, onAnswer) {
  place.addEventListener("submit", (event) => {
    event.preventDefault();
    const fields = Object.fromEntries(new FormData(event.target, event.submitter));
    holdButtons(event.target);
    post("approvals", { ...fields, job }).then(onAnswer, (error) => showErrors(event.target, error.errors));
  });
}
