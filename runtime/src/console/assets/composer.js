// The box in which a message is written: its attachments and completions.
import { address, get, postJson } from "./api.js";
import { button, byId, make, prose } from "./dom.js";

const message = byId("message");
let files = [];

export const showRefusal = (error) => byId("refusal").replaceChildren(...prose(error?.message ?? ""));

function setFiles(chosen) {
  files = chosen;
  const chip = (file) => button(`${file.name} ✕`, () => setFiles(files.filter((other) => other !== file)));
  byId("attached").replaceChildren(...files.map(chip));
}

function encoded(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, base64: reader.result.split("base64,")[1] ?? "" });
    reader.onerror = () => reject(new Error(`${file.name} can't be read.`));
    reader.readAsDataURL(file);
  });
}

function takeFiles(event, given) {
  if (!given.length) return;
  event.preventDefault();
  setFiles([...files, ...given]);
}

async function complete(name) {
  const typed = message.value;
  const found = /^\/|(^|\s)@\S*$/.test(typed)
    ? await get(address("chat-completions", { name, typed })).catch(() => [])
    : [];
  if (typed !== message.value) return;
  const choice = ({ text, about }) => {
    const choose = () => {
      Object.assign(message, { value: text }).focus();
      complete(name);
    };
    return button(make("span", {}, make("code", {}, text), " ", ...prose(about)), choose);
  };
  byId("completions").replaceChildren(...found.filter(({ text }) => text !== typed).map(choice));
}

async function send(name) {
  const [text, attached] = [message.value, files];
  message.value = "";
  setFiles([]);
  showRefusal();
  byId("completions").replaceChildren();
  try {
    await postJson(address("chat", { name }), { text, files: await Promise.all(attached.map(encoded)) });
  } catch (error) {
    message.value = text + message.value;
    setFiles([...attached, ...files]);
    showRefusal(error);
  }
}

export function setUpComposer(name, onSent) {
  const form = byId("composer");
  if (location.hash.startsWith("#/")) message.value = `${decodeURIComponent(location.hash.slice(1))} `;
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (message.value.trim() || files.length) send(name).then(onSent);
  });
  message.addEventListener("keydown", (event) => {
    const first = byId("completions").firstElementChild;
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) form.requestSubmit();
    else if (event.key === "Tab" && !event.shiftKey && first) first.click();
    else return;
    event.preventDefault();
  });
  message.addEventListener("input", () => complete(name));
  message.addEventListener("paste", (event) => takeFiles(event, event.clipboardData.files));
  form.addEventListener("dragover", (event) => event.preventDefault());
  form.addEventListener("drop", (event) => takeFiles(event, event.dataTransfer.files));
  byId("attach").addEventListener("click", () => byId("files").click());
  byId("files").addEventListener("change", (event) => {
    takeFiles(event, event.target.files);
    event.target.value = "";
  });
}
