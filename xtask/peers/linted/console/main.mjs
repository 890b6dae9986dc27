// Uses the console as an operator would: node main.mjs HELVE BROWSER SCREENSHOTS SUITE [WORDS OF A TEST'S NAME]
import assert from 'node:assert/strict';
import { createRequire } from 'node:module';

import { Operator } from './operator.mjs';

const [helve, executablePath, shots, suite, only = ''] = process.argv.slice(2);
const { chromium, firefox } = createRequire(import.meta.url)('playwright-core');
const args = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'];
const isFirefox = executablePath.includes('firefox');
// Only this channel drives a Firefox that is not Playwright's own build.
const browser = await (isFirefox
  ? firefox.launch({ executablePath, channel: 'moz-firefox' })
  : chromium.launch({ executablePath, args }));

const tests = Object.entries((await import(`./${suite}.mjs`)).default).filter(([name]) => name.includes(only));
assert(tests.length > 0, 'no test has such a name');
for (const [name, test] of tests) {
  const operator = await Operator.arrive(browser, helve, isFirefox ? `${shots}/firefox` : shots);
  try {
    await test(operator);
    assert.deepEqual(operator.complaints, []);
    console.log(`ok: ${name}`);
  } catch (error) {
    console.error(`FAILED: ${name}\n${error.stack}\n${operator.complaints.join('\n')}`);
    process.exitCode = 1;
    await operator.shoot(`failed-${name.replaceAll(/\W+/g, '-')}`).catch(() => {});
  } finally {
    await operator.leave();
  }
}
await browser.close();
