// Workflows on the canvas.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

import { UNTIL_GO } from './operator.mjs';

const EXAMPLE = path.join(import.meta.dirname, '../../../../ext-examples/toolbox/workflows/column-summary.json');
const node = (id) => `[data-node="${id}"]`;
const output = (id) => `${node(id)} .out`;
const input = (id, port) => `${node(id)} [data-port="${port}"]`;
const inState = (op, id, state) => op.page.locator(`${node(id)}[data-state="${state}"]`).waitFor();
const run = (op) => op.page.locator('#run form > button').first().click();

async function pull(op, from, to, at = [0.5, 0.5]) {
  await op.page.locator(from).first().hover();
  const { x, y, width, height } = await op.page.locator(to).boundingBox();
  await op.page.mouse.down();
  await op.page.mouse.move(Math.round(x + width * at[0]), Math.round(y + height * at[1]), { steps: 3 });
}

async function drag(op, ...way) {
  await pull(op, ...way);
  await op.page.mouse.up();
}

async function edit(op, label, text) {
  await op.page.locator('#inspector').getByLabel(label, { exact: true }).click();
  await op.page.keyboard.press('Control+a');
  await op.page.keyboard.type(text);
  await op.page.keyboard.press('Tab');
}

export default {
  async 'a workflow is drawn, saved and run, and flow gives the same result'(op) {
    await op.start('workflows');
    await op.field('name').fill('shout');
    await op.press('New workflow');
    await op.page.locator('.offer').first().waitFor();
    for (const [name, at] of [
      ['input', [0.03, 0.1]],
      ['string_repeat', [0.36, 0.3]],
      ['string_upper', [0.69, 0.1]],
      ['json_keys', [0.4, 0.7]],
    ]) {
      await op.page.locator('#search').fill(name);
      await drag(op, '.offer', '#board', at);
    }
    await pull(op, output('input'), `${node('json_keys')} .in`);
    await op.see(/takes json, and input gives text/, '#said');
    await op.page.mouse.up();
    assert.equal(await op.count('#edges path'), 0);
    await op.page.locator(`${node('json_keys')} .head`).click();
    await op.page.keyboard.press('Delete');
    await drag(op, output('input'), input('string_repeat', 'text'));
    await drag(op, output('string_repeat'), input('string_upper', 'text'));
    await op.page.locator(`${node('string_repeat')} .faulty`).click();
    const count = await op.page.locator(`${node('string_repeat')} .faulty`).getAttribute('data-port');
    await edit(op, count, '3');
    await edit(op, 'text', 'ab');
    await op.press('Test');
    await op.see('ababab', '#tested');
    await op.page.locator('#board').click({ position: { x: 8, y: 300 } });
    await edit(op, 'description', 'Shouts three times.');
    await op.page.getByLabel('is a tool').check();
    await op.press('Save');
    await op.see('Saved.');
    await op.field('arg.input').fill('hey');
    await run(op);
    await op.see('HEYHEYHEY', node('string_upper'));
    assert.equal(await op.helve('flow', 'shout', '--input', 'input=hey'), await op.text('#run .result.good'));
    await op.open('tool?name=shout');
    await op.see('Shouts three times.');
  },

  async 'all of it by keyboard, with undo'(op) {
    await op.start('workflow?name=keys&new');
    await op.page.locator('.offer').first().waitFor();
    const keys = async (...all) => {
      for (const key of all) await op.page.keyboard.press(key);
    };
    for (const name of ['input', 'string_upper']) {
      await keys('/');
      await op.page.keyboard.type(name);
      await keys('Enter');
    }
    await keys('Shift+Tab', 'Enter', 'Tab', 'Tab', 'Enter');
    assert.equal(await op.count('#edges path'), 1);
    await keys('Control+z');
    assert.equal(await op.count('#edges path'), 0);
    await keys('Control+y', 'l', 'ArrowDown', '+', 'f', 'Control+s');
    await op.see('Saved.');
    assert.deepEqual(JSON.parse(op.read('workflows/keys.json')).edges, [{ from: 'input', to: 'string_upper.text' }]);
    assert.deepEqual(JSON.parse(op.read('workflows/.keys.layout.json')), {
      version: 1,
      places: { input: [0, 0], string_upper: [270, 20] },
    });
  },

  async 'saving keeps comments and unknown keys, and refuses a file that has changed'(op) {
    const text =
      '{\n  // Mine.\n  "version": 1, "owner": "ops",\n  "nodes": [\n    { "id": "sum", "tool": "math_add", "args": { "a": 1.50, "b": 9007199254740993 } } // Wide.\n  ]\n}\n';
    op.write('workflows/kept.json', text);
    op.write('workflows/.kept.layout.json', { version: 1, places: { sum: [40, 60] } });
    await op.start('workflow?name=kept');
    await op.see('owner', '#faults');
    assert.match(await op.page.locator(node('sum')).getAttribute('style'), /40px 60px/);
    await op.page.locator(`${node('sum')} .head`).click();
    await edit(op, 'a', '2');
    await op.press('Save');
    await op.see('Saved.');
    assert.equal(op.read('workflows/kept.json'), text.replace('1.50', '2'));
    op.write('workflows/kept.json', text);
    await op.press('Save');
    await op.see('has changed since');
    assert.equal(op.read('workflows/kept.json'), text);
  },

  async 'a released file runs, saves unchanged, and is followed as a tool'(op) {
    const text = fs.readFileSync(EXAMPLE, 'utf8');
    op.write('workflows/column-summary.json', text);
    await op.start('workflow?name=column-summary');
    await op.field('arg.table').fill('month,sales\nMay,10\nJune,30\nJuly,20');
    await op.field('arg.column').fill('sales');
    await run(op);
    await op.see('60', '#run .result.good');
    assert.equal(await op.count('.node[data-state="done"]'), await op.count('.node'));
    await op.page.locator(`${node('numbers')} .head`).click();
    await op.page.evaluate('scrollTo(0, 0)');
    await op.look('workflow');
    await op.press('Save');
    await op.see('Saved.');
    assert.equal(op.read('workflows/column-summary.json'), text);
    op.write('workflows/column-summary.json', text.replace('Gives the count', 'Tells the count'));
    do await op.open('tool?name=column_summary');
    while (!(await op.text()).includes('Tells the count'));
  },

  async 'Stop cancels the nodes, and a broken file says where and why'(op) {
    op.write('config/ext/shell/config.json', { active: true });
    op.write('agent.json', { permissions: { allow: ['shell'] } });
    op.write('workflows/slow.json', {
      version: 1,
      nodes: [{ id: 'wait', tool: 'shell', args: { command: UNTIL_GO } }],
    });
    op.write('workflows/broken.json', '{\n  "version": 1,\n  "nodes": [}\n');
    await op.start('workflow?name=slow');
    await op.see('ready to run');
    await run(op);
    await inState(op, 'wait', 'running');
    await op.page.reload();
    await op.press('Stop');
    await inState(op, 'wait', 'cancelled');
    await op.follow('Workflows');
    await op.look('workflows');
    await op.follow('broken');
    await op.see(/broken\.json:3/, '.flash.bad');
  },

  async 'a workflow waits for an approval through a restart'(op) {
    const nodes = [
      { id: 'add', tool: 'notes_add', args: { text: 'once' } },
      { id: 'drop', tool: 'notes_delete', args: { id: 1 }, after: ['add'] },
      { id: 'end', tool: 'string_upper', args: { text: 'over' }, after: ['drop'] },
    ];
    op.write('workflows/tidy.json', { version: 1, nodes });
    await op.start('workflow?name=tidy');
    await op.see('ready to run');
    await run(op);
    await inState(op, 'drop', 'waiting');
    await op.stop();
    await op.start('workflow?name=tidy');
    await op.press('Approve');
    await op.see('OVER', '#run .result');
    await inState(op, 'add', 'done');
    assert.doesNotMatch(await op.helve('call', 'notes_search', '{"query": "once"}'), /"text"/);
  },

  async 'two hundred nodes'(op) {
    const nodes = Array.from({ length: 200 }, (_, place) => ({
      id: `n${place}`,
      tool: 'math_add',
      args: place ? { b: 1 } : { a: 0, b: 1 },
    }));
    op.write('workflows/long.json', {
      version: 1,
      nodes,
      edges: nodes.slice(1).map(({ id }, place) => ({ from: `n${place}`, to: `${id}.a` })),
    });
    await op.start();
    const timed = async (what, work) => {
      const start = performance.now();
      await work();
      console.log(`200 nodes, ${what}: ${Math.round(performance.now() - start)} ms`);
    };
    await timed('open and check', () => op.open('workflow?name=long').then(() => op.see('ready to run')));
    await op.page.locator(node('n100')).focus();
    await timed('20 moves by key', async () => {
      for (let moves = 0; moves < 20; moves += 1) await op.page.keyboard.press('ArrowDown');
    });
    await timed('run', () => run(op).then(() => op.see('200', '#run .result')));
    assert.equal(await op.count('.node[data-state="done"]'), 200);
    await op.shoot('two-hundred');
  },
};
