// Orders tools by how well they match what is typed.

function score({ name, group, about }, word) {
  const parts = name.split(/[_-]+/);
  if (name === word) return 100;
  if (parts.includes(word)) return 40;
  if (name.startsWith(word) || parts.some((part) => part.startsWith(word))) return 25;
  if (name.includes(word)) return 12;
  if (group.includes(word)) return 6;
  if (about.split(/\W+/).some((part) => part.startsWith(word))) return 3;
  return about.includes(word) ? 1 : 0;
}

/** Those that match every word, best first. Each has a `name`, a `group` and an `about`. */
export function ranked(tools, typed) {
  const words = typed.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return tools;
  const scored = tools.map((tool) => {
    const [name, group, about] = [tool.name, tool.group ?? "", tool.about].map((text) => text.toLowerCase());
    const scores = words.map((word) => score({ name, group, about }, word));
    return { tool, total: scores.includes(0) ? 0 : scores.reduce((sum, one) => sum + one) };
  });
  const byMerit = (one, other) => other.total - one.total || one.tool.name.length - other.tool.name.length;
  return scored
    .filter(({ total }) => total)
    .sort(byMerit)
    .map(({ tool }) => tool);
}
