// JSON whose numbers stay as they are spelt, and values as they are typed for a port.

const keepSpelling = (_, value, context) =>
  typeof value === "number" && context && context.source !== String(value) ? JSON.rawJSON(context.source) : value;

export const parse = (text) => JSON.parse(text, keepSpelling);

/** Whether what is typed for a port of this type is text, rather than JSON. */
export const takesText = (type) => type === "text" || type === "binary";

/** Throws an error that says what was expected. */
export function read(typed, type) {
  if (takesText(type)) return typed;
  try {
    return parse(typed);
  } catch {
    throw new Error(
      { number: "expected a number", boolean: "expected true or false" }[type] ?? "expected JSON; put text in quotes",
    );
  }
}

export const written = (value, type) =>
  takesText(type) && typeof value === "string" ? value : (JSON.stringify(value) ?? "");
