// Errors beside the fields of a form.
import { all, make, prose } from "./dom.js";

export function showErrors(form, errors = {}) {
  for (const old of all(".error", form)) old.remove();
  for (const control of all("[aria-invalid]", form)) control.removeAttribute("aria-invalid");
  for (const [name, text] of Object.entries(errors)) {
    const control = form.elements.namedItem(name);
    control?.setAttribute("aria-invalid", "true");
    control?.closest("details")?.setAttribute("open", "");
    const error = make("p", { className: "error", role: "alert" }, ...prose(text));
    (control?.closest(".field") ?? form).append(error);
  }
  revealError(form);
}

/** Brings the first error into view, with the focus in its field. */
export function revealError(inside) {
  inside.querySelector("[aria-invalid]")?.focus({ preventScroll: true });
  inside.querySelector(".field .error, form > .error")?.scrollIntoView({ block: "center" });
}
