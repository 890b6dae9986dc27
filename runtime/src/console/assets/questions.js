// The questions that a running call puts to the person.
import { post } from "./api.js";
import { all, fragment, make, prose, showDiff } from "./dom.js";
import { showErrors } from "./fields.js";

/** Longer than a double click, whose second half must not answer what has just come up under the pointer. */
const READING_TIME = 700;

export function holdButtons(card) {
  const buttons = all("button:not([hidden])", card);
  for (const button of buttons) button.disabled = true;
  clearTimeout(card.holding);
  card.holding = setTimeout(() => buttons.forEach((button) => (button.disabled = false)), READING_TIME);
}

function card({ question, prompt, detail, diff, options, form: fields, approval }, onAnswer) {
  const form = make("form", { className: "question", tabIndex: -1 }, make("p", {}, ...prose(prompt)));
  form.dataset.question = question;
  if (detail) form.append(make("pre", {}, detail));
  if (diff) form.append(showDiff(make("pre", { className: "diff" }), diff));
  if (approval?.reach)
    form.append(make("p", { className: "help" }, ...prose(`A lasting answer covers ${approval.reach}.`)));
  if (fields) form.append(fragment(fields));
  const typed = options.length || fields ? null : form.appendChild(make("input", { ariaLabel: prompt }));
  const look = (option) =>
    approval ? ({ Approve: "approve", Deny: "deny" }[option] ?? "quiet") : option === "Decline" ? "quiet" : "";
  const choices = fields ? ["Send", "Decline"] : typed ? ["Send"] : options;
  const answers = make("div", { className: "answers" });
  // Enter in a field presses a form's first button, which must not be Approve.
  if (approval) answers.append(make("button", { hidden: true, disabled: true }));
  answers.append(...choices.map((option) => make("button", { value: option, className: look(option) }, option)));
  if (approval)
    answers.append(make("input", { name: "reason", placeholder: "Why not (optional)", ariaLabel: "Why not" }));
  form.append(answers);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const answer = (typed ?? event.submitter).value;
    holdButtons(form);
    post("answer", { ...Object.fromEntries(new FormData(form)), question, answer }).then(onAnswer, (error) =>
      showErrors(form, error.errors),
    );
  });
  return form;
}

/** Shows the open questions, and leaves alone those that are being filled in. */
export function showQuestions(place, questions, onAnswer) {
  const old = new Map([...place.children].map((form) => [form.dataset.question, form]));
  const fresh = questions.filter(({ question }) => !old.delete(question));
  for (const form of old.values()) form.remove();
  for (const question of fresh) {
    const form = place.appendChild(card(question, onAnswer));
    if (!document.activeElement.value) form.focus();
  }
  if (fresh.length || old.size) [...place.children].forEach(holdButtons);
}
