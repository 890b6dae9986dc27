// One test's folder, model, console and browser.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { on, once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import readline from 'node:readline';
import { promisify } from 'node:util';

import { calling, startModel } from './model.mjs';

const PATIENCE = Number(process.env.CONSOLE_PATIENCE ?? 60_000);
const WIDE = { width: 1280, height: 860 };

/** A command that runs until the test makes the file `go`. */
export const UNTIL_GO = 'until [ -e go ]; do sleep 0.1; done; echo went';
export const peer = (file) => path.join(process.env.NODE_PATH, file);

export class Operator {
  complaints = [];
  /** What is to be done when the test ends. */
  cleanups = [];

  static async arrive(browser, program, shots) {
    const home = fs.mkdtempSync(path.join(os.tmpdir(), 'console-'));
    const operator = Object.assign(new Operator(), { program, shots, home, model: await startModel() });
    operator.env = { HOME: home, PATH: process.env.PATH };
    operator.context = await browser.newContext({ viewport: WIDE });
    operator.context.setDefaultTimeout(PATIENCE);
    operator.page = await operator.newTab();
    return operator;
  }

  async newTab(url) {
    const page = await this.context.newPage();
    // Firefox tells of refusals as errors: of the icon that it asks for, and of the style that a screenshot adds.
    page.on('pageerror', (error) => /favicon|style-src-elem/.test(error.message) || this.complaints.push(error.stack));
    page.on('console', (message) => {
      if (message.text().includes('Content Security Policy')) this.complaints.push(message.text());
    });
    page.on('dialog', (dialog) => dialog.accept());
    if (url) await page.goto(url);
    return page;
  }

  file(name) {
    return path.join(this.home, 'agent', name);
  }
  read(name) {
    return fs.readFileSync(this.file(name), 'utf8');
  }

  write(name, content) {
    fs.mkdirSync(path.dirname(this.file(name)), { recursive: true });
    fs.writeFileSync(this.file(name), typeof content === 'string' ? content : JSON.stringify(content));
  }

  #arguments(words) {
    return ['--agent', this.file(''), '--model', 'openai-compatible/mock', '--base-url', this.model.url, ...words];
  }

  async helve(...words) {
    return (
      await promisify(execFile)(this.program, this.#arguments(words), { cwd: this.home, env: this.env })
    ).stdout.trim();
  }

  /** Leaves these calls pending in the session `tidy-up`. */
  async leavePending(...calls) {
    this.model.replies.push(calling(...calls));
    await this.helve('--mode', 'autonomous', 'run', 'Tidy up.', '--session', 'tidy-up');
  }

  async start(page) {
    fs.mkdirSync(this.file(''), { recursive: true });
    this.console = spawn(this.program, this.#arguments(['console']), {
      cwd: this.home,
      env: this.env,
      stdio: ['pipe', 'pipe', 'ignore'],
    });
    this.printed = on(readline.createInterface(this.console.stdout), 'line', { close: ['close'] });
    this.entrance = await this.nextAddress();
    await this.page.goto(this.entrance);
    if (page) await this.open(page);
  }

  async nextAddress() {
    return (await this.printed.next()).value[0];
  }

  async stop() {
    if (this.console?.kill()) await once(this.console, 'exit');
    this.console = null;
  }

  async leave() {
    await this.context.close();
    await this.stop();
    for (const cleanup of this.cleanups) await cleanup();
    this.model.server.close().closeAllConnections();
    fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  open(page) {
    return this.page.goto(new URL(page, this.page.url()).href);
  }
  /** Waits for the page's scripts, which hold an approval's buttons and would swallow a click that is under way. */
  async follow(name) {
    await this.page.getByRole('link', { name, exact: true }).first().click();
    await this.page.waitForLoadState();
  }
  button(name) {
    return this.page.getByRole('button', { name, exact: true }).first();
  }
  press(name) {
    return this.button(name).click();
  }
  field(name) {
    return this.page.locator(`[name="${name}"]`);
  }
  see(text, where = 'main') {
    return this.page.locator(where).getByText(text).filter({ visible: true }).first().waitFor();
  }
  count(selector) {
    return this.page.locator(selector).count();
  }
  text(selector = 'main') {
    return this.page.locator(selector).first().innerText();
  }
  shoot(name) {
    return this.page.screenshot({ path: `${this.shots}/${name}.png` });
  }
  go() {
    fs.writeFileSync(path.join(this.home, 'go'), '');
  }

  async say(text) {
    await this.page.locator('#message').fill(text);
    await this.page.keyboard.press('Enter');
  }

  /** Takes the page in light, dark and narrow, and fails if it doesn't fit. */
  async look(name) {
    await this.shoot(`${name}-light`);
    await this.page.emulateMedia({ colorScheme: 'dark' });
    await this.shoot(`${name}-dark`);
    await this.page.emulateMedia({ colorScheme: 'light' });
    await this.page.setViewportSize({ width: 380, height: 860 });
    await this.shoot(`${name}-narrow`);
    assert(await this.page.evaluate('document.documentElement.scrollWidth <= innerWidth'), `${name} is too wide`);
    await this.page.setViewportSize(WIDE);
  }
}
