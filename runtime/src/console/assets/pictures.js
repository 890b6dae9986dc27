// Paints pictures on canvases, as the content security policy loads none.
import { get } from "./api.js";
import { all, make } from "./dom.js";

export async function paint(canvas, base64) {
  try {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const picture = await createImageBitmap(new Blob([bytes]));
    Object.assign(canvas, { width: picture.width, height: picture.height }).getContext("2d").drawImage(picture, 0, 0);
  } catch {
    canvas.replaceWith(make("p", { className: "help" }, "A picture that can't be shown."));
  }
}

export function loadPictures(inside) {
  for (const canvas of all("canvas[data-picture]", inside)) {
    get(canvas.dataset.picture)
      .catch(() => "")
      .then((base64) => paint(canvas, base64));
  }
}
