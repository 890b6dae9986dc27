// console.cjs CHROMIUM URL HELVE AGENT_FOLDER SCREENSHOTS: uses the console as an operator would.
const assert = require("node:assert/strict");
const { execFile } = require("node:child_process");
const fs = require("node:fs");
const http = require("node:http");
const { promisify } = require("node:util");
const { chromium } = require("playwright-core");

const [executablePath, url, helve, folder, shots] = process.argv.slice(2);
const TOKEN = "a-token-for-the-feed";
const MARKUP = "<b id=injected>Renew the domain</b>";

// A feed that wants the token, and a model that makes these replies.
const call = (id, name, args) => ({ index: id, id: `c${id}`, function: { name, arguments: JSON.stringify(args) } });
const replies = [
  { tool_calls: [call(0, "notes_search", { query: "domain" }), call(1, "notes_search", { query: "renew" })] },
  { tool_calls: [call(2, "notes_delete", { id: 1 })] },
  { content: "I found one note about the domain. Deleting it is waiting for your approval." },
];
const server = http.createServer((request, response) => {
  if (request.url === "/news.xml") {
    response.statusCode = request.headers.authorization === `Bearer ${TOKEN}` ? 200 : 401;
    return response.end('<rss version="2.0"><channel><title>Release news</title></channel></rss>');
  }
  if (request.method !== "POST") return response.writeHead(404).end();
  const frame = { choices: [{ delta: replies.shift(), finish_reason: "stop" }], usage: { prompt_tokens: 900, completion_tokens: 40 } };
  response.writeHead(200, { "content-type": "text/event-stream" }).end(`data: ${JSON.stringify(frame)}\n\ndata: [DONE]\n\n`);
});

async function operate(page, origin) {
  const shoot = (name) => page.screenshot({ path: `${shots}/${name}.png` });
  const go = (name) => page.getByRole("link", { name, exact: true }).first().click();
  const press = (name) => page.getByRole("button", { name, exact: true }).click();
  const fill = (name, text) => page.locator(`[name="${name}"]`).fill(text);
  const see = (text, where = "main") => page.locator(where).getByText(text).first().waitFor();

  await page.goto(url);
  await shoot("extensions");
  await go("feeds");
  await fill("setting.feeds", `${origin}/news.xml`);
  await fill("setting.token_feeds", `${origin}/news.xml`);
  await fill("setting.timeout_seconds", "500");
  await press("Save");
  await see("100", '[id="error.setting.timeout_seconds"]');
  await shoot("extension-error");
  await fill("setting.timeout_seconds", "30");
  await fill("secret.token", TOKEN);
  await press("Save");
  await see("Saved and reloaded.");
  await shoot("extension");
  await press("Connect");
  await see("Release news", ".found");
  await shoot("extension-connected");
  assert(!(await page.content()).includes(TOKEN));
  assert.equal(JSON.parse(fs.readFileSync(`${folder}/config/ext/feeds/config.json`)).timeout_seconds, 30);

  // By keyboard alone: search, open the first match, fill in the form and send it.
  await go("Tools");
  await page.locator("#search:focus").waitFor();
  await page.waitForLoadState();
  await shoot("tools");
  await page.keyboard.type("notes_add");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await page.waitForURL(/name=notes_add/);
  await fill("arg.text", MARKUP);
  await page.getByRole("button", { name: "Test" }).press("Enter");
  await page.locator("#result.good").waitFor();
  await page.goto(page.url().replace("notes_add", "notes_search"));
  await fill("arg.query", "domain");
  await press("Test");
  await see(MARKUP, "#result");
  assert.equal(await page.locator("#injected").count(), 0);
  await shoot("tool");

  await page.goto(page.url().replace("notes_search", "notes_delete"));
  await fill("arg.id", "1");
  await press("Test");
  await page.locator(".question").waitFor();
  await shoot("tool-question");
  await press("Deny");
  await see("said no", "#result");

  const model = ["--model", "openai-compatible/mock", "--base-url", `${origin}/v1`, "--mode", "autonomous"];
  await promisify(execFile)(helve, ["--agent", folder, ...model, "run", "Delete my note about the domain.", "--session", "tidy-up"]);
  await go("Approvals");
  await see("notes_delete");
  await shoot("approvals");
  await press("Approve");
  await see("Approved.", ".flash.good");
  await see("No call is waiting");
  await go("Sessions");
  await shoot("sessions");
  await go("tidy-up");
  await page.locator(".calls > summary").click();
  await page.locator(".calls details summary").first().click();
  await see(MARKUP, ".calls");
  await shoot("session");
  await go("Catalogs");
  await shoot("catalogs");

  await go("Workflows");
  await shoot("workflows");
  await go("column-summary");
  await page.waitForLoadState();
  await fill("arg.table", "month,sales\nMay,10\nJune,30\nJuly,20");
  await fill("arg.column", "sales");
  await press("Run");
  await see("60", "#result.good");
  assert.equal(await page.locator('svg [data-state="done"]').count(), await page.locator("svg [data-node]").count());
  await page.evaluate(() => scrollTo(0, 0));
  await shoot("workflow");

  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize({ width: 380, height: 800 });
  for (const name of ["extensions", "extension?name=feeds", "tools", "tool?name=notes_search", "catalogs", "session?name=tidy-up", "workflow?name=column-summary"]) {
    await page.goto(new URL(name, page.url()).href);
    assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} is too wide`);
    await shoot(`narrow-${name.split("?")[0]}`);
  }
}

server.listen(0, "127.0.0.1", async () => {
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
  const browser = await chromium.launch({ executablePath, args });
  try {
    const page = await browser.newPage({ viewport: { width: 1200, height: 860 } });
    const complaints = [];
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => message.text().includes("Content Security Policy") && complaints.push(message.text()));
    await operate(page, `http://127.0.0.1:${server.address().port}`);
    assert.deepEqual(complaints, []);
  } finally {
    await browser.close();
    server.close();
  }
});
