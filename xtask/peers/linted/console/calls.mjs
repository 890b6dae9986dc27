// Tools, approvals and sessions.
import assert from 'node:assert/strict';

import { calling } from './model.mjs';
import { UNTIL_GO } from './operator.mjs';

const MARKUP = '<b id=injected>Renew the domain</b>';

async function leaveTwoDeletions(op) {
  for (const text of [MARKUP, 'Buy milk']) await op.helve('call', 'notes_add', JSON.stringify({ text }));
  await op.leavePending(['notes_delete', { id: 1 }], ['notes_delete', { id: 2 }]);
}

export default {
  async 'a double click approves one call, whose card has its time, expiry and folder'(op) {
    await leaveTwoDeletions(op);
    await op.start('approvals');
    await op.see(new RegExp(`Asked .*\\d.*Expires .*\\d.*Runs in ${op.home}`));
    const colour = (name) =>
      op.button(name).evaluate((it) => it.ownerDocument.defaultView.getComputedStyle(it).backgroundColor);
    assert.notEqual(await colour('Approve'), await colour('Deny'));
    await op.button('Approve').click({ trial: true });
    await op.look('approvals');
    const { x, y } = await op.button('Approve').boundingBox();
    await op.press('Approve');
    await op.see('done', '.status');
    await op.page.mouse.click(x + 5, y + 5);
    await op.page.mouse.click(x + 5, y + 5);
    await op.look('approval');
    assert.equal(JSON.parse(await op.helve('approvals', '--json')).length, 1);
    assert.equal(await op.count('#injected'), 0);
  },

  async 'a slow approved call shows as running, and then its result, through reloads and seven tabs'(op) {
    op.write('config/ext/shell/config.json', { active: true });
    await op.leavePending(['shell', { command: UNTIL_GO }], ['shell', { command: 'echo second' }]);
    await op.start('approvals');
    await op.press('Approve');
    await op.see('running', '.status');
    const [first, address] = [op.page, op.page.url()];
    await op.page.goBack();
    await op.page.goForward();
    assert.equal((await op.page.reload()).request().method(), 'GET');
    for (let tabs = 1; tabs < 7; tabs += 1) op.page = await op.newTab(address);
    await op.follow('Approvals');
    await op.press('Approve');
    await op.see('second', '.result');
    op.go();
    op.page = first;
    await op.see('went', '.result');
  },

  async 'a session says what became of each call and run'(op) {
    await leaveTwoDeletions(op);
    op.model.replies.push(calling(['notes_delete', { id: 2 }]), 400);
    await assert.rejects(op.helve('--mode', 'plan', 'run', 'Again.', '--session', 'tidy-up'));
    await op.start('session?name=tidy-up');
    for (const text of ['waits for approval', 'refused', 'the model is away', 'mock']) await op.see(text);
    assert.doesNotMatch(await op.text(), /deleted \d/);
    assert((await op.count('.said time')) > 0 && (await op.count('.reply time')) > 0);
    await op.look('session');
  },

  async 'a call that was approved later no longer says that it has not run'(op) {
    await leaveTwoDeletions(op);
    await op.helve('approve', JSON.parse(await op.helve('approvals', '--json'))[0].id);
    await op.start('session?name=tidy-up');
    await op.page.locator('.call', { hasText: 'approved later' }).click();
    await op.see('the call ran', '.call');
    assert.doesNotMatch(await op.text('.call[open]'), /has not run/);
  },

  async 'a field for any JSON takes text or JSON, as the person chooses'(op) {
    await op.start('tool?name=json_stringify');
    await op.page.locator('textarea').first().fill('[1,2,3,]');
    await op.press('Test');
    await op.see('expected JSON', '.field');
    await op.page.getByLabel('Text', { exact: true }).check();
    await op.press('Test');
    await op.see('"[1,2,3,]"', '.result');
    await op.look('tool');
  },

  async 'the search for tools is ranked, and Back returns to it'(op) {
    await op.start('tools');
    await op.page.locator('#search').fill('sum');
    assert.equal(await op.text('#ranked .name'), 'math_sum');
    await op.look('tools');
    await op.page.locator('#ranked a').first().click();
    await op.see('math_sum', 'h1');
    await op.page.goBack();
    await op.see('math_sum', '#ranked');
  },

  async 'ten thousand sessions are paged and searched'(op) {
    const said = await firstMessage(op);
    for (let number = 0; number < 10_000; number += 1) {
      const header = { version: 3, id: `s${number}`, participant: 'owner', created: 1_790_000_000_000 + number };
      op.write(
        `sessions/s${number}.jsonl`,
        `${JSON.stringify(header)}\n${said}\n`.replace('TOPIC', `topic-${number}-x`),
      );
    }
    await op.start();
    for (const [what, page] of [
      ['first visit', 'sessions'],
      ['search', 'sessions?q=topic-4321-x'],
      ['next page', 'sessions?page=2'],
    ]) {
      const start = performance.now();
      await op.open(page);
      console.log(`10,000 sessions, ${what}: ${Math.round(performance.now() - start)} ms`);
      assert.equal(await op.count('.rows li'), what === 'search' ? 1 : 50);
    }
    await op.see('Page 2 of 201');
    await op.look('sessions');
  },
};

async function firstMessage(op) {
  await op.helve('run', 'About TOPIC', '--session', 'pattern');
  return op
    .read('sessions/pattern.jsonl')
    .split('\n')
    .find((line) => line.includes('TOPIC'));
}
