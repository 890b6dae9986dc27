// Requests to the console. Each is short, so any number of tabs can share the browser's few connections.

/** `errors` has what is wrong with a form, by the names of its fields. */
export class Refusal extends Error {
  constructor(message, errors = { "": message }) {
    super(message);
    this.errors = errors;
  }
}

export const address = (page, query) => `${page}?${new URLSearchParams(query)}`;

async function request(url, options = {}) {
  const headers = { accept: "application/vnd.helve.console+json", ...options.headers };
  const response = await fetch(url, { ...options, headers }).catch(() => {
    throw new Refusal("The console can't be reached. Is it still running?");
  });
  const type = response.headers.get("content-type") ?? "";
  const body = type.includes("json") ? await response.json() : await response.text();
  if (response.ok) return body;
  if (body.errors) throw new Refusal(Object.values(body.errors).join("\n"), body.errors);
  throw new Refusal(type.includes("html") ? `The console answered: ${response.statusText}.` : body);
}

export const get = (url) => request(url);
export const post = (url, fields = {}) => request(url, { method: "POST", body: new URLSearchParams(fields) });
export const postJson = (url, value) =>
  request(url, { method: "POST", body: JSON.stringify(value), headers: { "content-type": "application/json" } });

/** Calls `look` again and again, and often while it gives true. The function that is returned has it look now. */
export function poll(look, onError = () => {}) {
  let wake = () => {};
  let isDue = false;
  (async () => {
    for (;;) {
      isDue = false;
      const isBusy = await look().catch((error) => void onError(error));
      if (isDue) continue;
      await new Promise((resolve) => {
        wake = resolve;
        setTimeout(resolve, isBusy ? 120 : 1200);
      });
    }
  })();
  return () => {
    isDue = true;
    wake();
  };
}
