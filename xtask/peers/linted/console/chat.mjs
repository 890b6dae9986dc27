// The chat.
import assert from 'node:assert/strict';
import fs from 'node:fs';

import { calling } from './model.mjs';
import { UNTIL_GO } from './operator.mjs';

export default {
  async 'a run streams, and goes on through a reload, a second tab and an approval'(op) {
    let goOn;
    const held = new Promise((resolve) => (goOn = resolve));
    const first = [
      { reasoning_content: 'A file is wanted.' },
      { content: 'I will **write** it. <b id=injected>Now</b> ' },
      held,
    ];
    op.model.replies.push([...first, calling(['write', { path: 'plan.txt', content: 'Step one\n' }])], {
      content: 'It is written.',
    });
    op.write('agent.json', { file_tools: ['read', 'write'] });
    await op.start('chat');
    await op.say('Write the plan.');
    await op.see('write', '#arriving strong');
    await op.page.reload();
    await op.see('A file is wanted.', '#thinking');
    goOn();
    await op.see('+Step one', '.question');
    await op.page.reload();
    await op.button('Approve').click({ trial: true });
    await op.look('chat-asking');
    const firstTab = op.page;
    op.page = await op.newTab(firstTab.url());
    await op.press('Approve');
    await op.page.close();
    op.page = firstTab;
    await op.see('It is written.', '#history');
    await op.see('+Step one', '.call');
    await op.see('1800 tokens in');
    assert.equal(fs.readFileSync(`${op.home}/plan.txt`, 'utf8'), 'Step one\n');
    assert.equal((await op.count('#injected')) + (await op.count('.question')), 0);
    await op.look('chat');
    await op.follow('What the model was sent');
    await op.see('Write the plan.');
    assert.equal(await op.page.locator('pre').first().textContent(), op.model.requests[0].messages[0].content);
    await op.look('request');
  },

  async 'a call that is left for later is approved in place, and the run goes on'(op) {
    await op.helve('call', 'notes_add', '{"text": "Buy milk"}');
    op.model.replies.push(calling(['notes_delete', { id: 1 }]), { content: 'It waits.' }, { content: 'It is gone.' });
    await op.start('chat');
    await op.say('Delete it.');
    await op.press('Later');
    await op.see('It waits.');
    await op.page.locator('#pending .approve').click();
    await op.see('It is gone.');
    await op.see('answered later', '.call');
  },

  async 'a run is steered and stopped'(op) {
    op.write('config/ext/shell/config.json', { active: true });
    op.model.replies.push(calling(['shell', { command: `echo begun; ${UNTIL_GO}` }]), [
      { content: 'Half a thought ' },
      new Promise(() => {}),
    ]);
    await op.start('chat');
    await op.say('Wait.');
    await op.press('Approve');
    await op.see('begun', '#calls pre');
    await op.say('Be brief.');
    await op.see('next turn: 1', '#unread');
    op.go();
    await op.see('Half a', '#arriving');
    assert.match(JSON.stringify(op.model.requests[1].messages.at(-1)), /Be brief/);
    await op.press('Stop');
    await op.see('interrupted', '#history');
    await op.button('Send').waitFor();
  },

  async 'attachments, commands, the model and the mode'(op) {
    await op.start('chat');
    await op.page.locator('#mode').selectOption('plan');
    await op.see('tokens in');
    await op.page.locator('#model').selectText();
    await op.page.keyboard.type('openai-compatible/other');
    await op.page.locator('#model').press('Enter');
    await op.say('/nonsense');
    await op.see('there is no command', '#refusal');
    await op.page.locator('#message').fill('/comp');
    await op.see('/compact', '#completions');
    fs.writeFileSync(`${op.home}/shot.png`, await op.page.screenshot({ clip: { x: 0, y: 0, width: 200, height: 50 } }));
    await op.page.locator('#files').setInputFiles(`${op.home}/shot.png`);
    await op.say('What is this?');
    await op.see('Noted.');
    await op.page.locator('.said canvas[width="200"]').waitFor();
    assert.equal(op.model.requests[0].model, 'other');
    assert.match(JSON.stringify(op.model.requests[0].messages), /data:image\/png/);
    await op.page.reload();
    await op.see('Noted.');
    assert.equal(await op.page.locator('#mode').inputValue(), 'plan');
  },
};
