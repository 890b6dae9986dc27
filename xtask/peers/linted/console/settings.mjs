// Getting in, and setting extensions up.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import https from 'node:https';

import { listening } from './model.mjs';

const TOKEN = 'a-token-for-the-feed';
const FEEDS = 'config/ext/feeds/config.json';

/** A feed over HTTPS that wants the token, with a certificate that only this test's console trusts. */
async function startFeed(op) {
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => `${op.home}/${name}`);
  const extensions = ['subjectAltName=IP:127.0.0.1', 'basicConstraints=CA:FALSE'].flatMap((it) => ['-addext', it]);
  execFileSync(
    'openssl',
    ['req', '-x509', '-newkey', 'ed25519', '-nodes', '-subj', '/CN=feed', ...extensions, '-keyout', key, '-out', cert],
    { stdio: 'ignore' },
  );
  const server = https.createServer({ key: fs.readFileSync(key), cert: fs.readFileSync(cert) }, (request, response) => {
    response.statusCode = request.headers.authorization === `Bearer ${TOKEN}` ? 200 : 401;
    response.end('<rss version="2.0"><channel><title>Release news</title></channel></rss>');
  });
  op.env.SSL_CERT_FILE = cert;
  op.cleanups.push(() => server.close().closeAllConnections());
  return `https://127.0.0.1:${await listening(server)}/news.xml`;
}

export default {
  async 'the same browser gets in again, and the terminal prints an address for another'(op) {
    await op.start();
    await op.page.close();
    op.page = await op.newTab(op.entrance);
    await op.see('Extensions', 'h1');
    const stranger = await op.context.browser().newPage();
    assert.equal((await stranger.goto(op.entrance)).status(), 403);
    op.console.stdin.write('\n');
    await stranger.goto(await op.nextAddress());
    assert.match(await stranger.title(), /^Extensions/);
    await stranger.close();
  },

  async 'the first page leads to the form, and sqlite connects'(op) {
    execFileSync('python3', ['-c', 'import sqlite3; sqlite3.connect("app.db").execute("create table orders(id)")'], {
      cwd: op.home,
    });
    await op.start();
    assert.doesNotMatch(await op.text(), /config\.json|`/);
    await op.look('extensions');
    await op.page.locator('li', { hasText: 'sqlite' }).getByText('Set it up').click();
    await op.field('setting.path').fill('app.db');
    await op.press('Connect');
    await op.see('orders', '.found');
  },

  async 'a value that the extension refuses is not written, and its field says why'(op) {
    await op.start('extension?name=sqlite');
    await op.field('setting.path').fill('missing.db');
    await op.press('Save');
    await op.see('missing.db', '[id="error.setting.path"]');
    assert.equal(await op.field('setting.path').inputValue(), 'missing.db');
    assert(!fs.existsSync(op.file('config/ext/sqlite/config.json')));
  },

  async 'a secret that is a word leaves pages whole'(op) {
    await op.start('extension?name=feeds');
    for (const token of ['secret', 'test']) {
      await op.open('extension?name=feeds');
      await op.field('secret.token').fill(token);
      await op.press('Save');
      await op.see('Saved.');
      assert.deepEqual(JSON.parse(op.read('config/ext/feeds/secrets.json')), { token });
    }
    await op.follow('Tools');
    await op.page.locator('a[href="tool?name=regex_test"]').click();
    await op.see('regex_test', 'h1');
  },

  async 'Connect tries typed values, which outlast a wrong number, and its result never outlasts them'(op) {
    const feed = await startFeed(op);
    await op.start('extension?name=feeds');
    for (const name of ['setting.feeds', 'setting.token_feeds']) await op.field(name).fill(feed);
    await op.field('secret.token').fill(TOKEN);
    await op.field('setting.timeout_seconds').fill('500');
    await op.page.setViewportSize({ width: 1280, height: 400 });
    await op.press('Save');
    await op.page.locator('[name="setting.timeout_seconds"]:focus').waitFor();
    const error = await op.page.locator('[id="error.setting.timeout_seconds"]').boundingBox();
    assert(error.y > 0 && error.y < 400, 'the error is out of view');
    await op.field('setting.timeout_seconds').fill('30');
    await op.press('Connect');
    await op.see('Release news', '.found');
    assert(!fs.existsSync(op.file(FEEDS)) && !(await op.page.content()).includes(TOKEN));
    await op.page.setViewportSize({ width: 1280, height: 860 });
    await op.look('extension');
    await op.press('Save');
    await op.see('Saved and reloaded.');
    assert.equal(JSON.parse(op.read('config/ext/feeds/secrets.json')).token, TOKEN);
    await op.press('Connect');
    await op.see('Release news', '.found');
    await op.page.waitForLoadState();
    await op.field('secret.token').fill('another-token');
    assert.equal(await op.count('#connection'), 0);
    await op.press('Connect');
    await op.see('401', '#connection .bad');
    assert.equal(await op.count('#connection .good'), 0);
  },

  async 'saving keeps comments and the mode of the file'(op) {
    op.write(
      FEEDS,
      '{\n  "feeds": [\n    // Daily.\n    "https://a.example/x" // Ours.\n  ],\n  "timeout_seconds": 5 // Slow link.\n}\n',
    );
    fs.chmodSync(op.file(FEEDS), 0o664);
    await op.start('extension?name=feeds');
    await op.field('setting.feeds').fill('https://a.example/x\nhttps://b.example/y');
    await op.field('setting.timeout_seconds').fill('');
    await op.press('Save');
    await op.see('Saved and reloaded.');
    for (const kept of ['// Daily.', '// Ours.', '// Slow link.'])
      assert(op.read(FEEDS).includes(kept), op.read(FEEDS));
    assert.deepEqual(JSON.parse(op.read(FEEDS).replaceAll(/\/\/ .*/g, '')), {
      feeds: ['https://a.example/x', 'https://b.example/y'],
    });
    assert.equal(fs.statSync(op.file(FEEDS)).mode & 0o777, 0o664);
  },

  async 'a command line is split as a shell would'(op) {
    await op.start('extension?name=test-runner');
    await op.field('setting.command').fill('echo test "two words"');
    await op.press('Save');
    await op.see('Saved and reloaded.');
    assert.deepEqual(JSON.parse(op.read('config/ext/test-runner/config.json')).command, ['echo', 'test', 'two words']);
  },

  async 'a broken settings file is a warning on the open page until it is mended'(op) {
    await op.start('tools');
    for (const [file, broken] of [
      ['agent.json', '{"mode": '],
      ['agent.json', '{"mode": 7}'],
      ['config/ext/web/config.json', '{]'],
    ]) {
      op.write(file, broken);
      await op.see(file, '#warnings');
      op.write(file, '{}');
      await op.page.locator('#warnings .flash').first().waitFor({ state: 'detached' });
    }
  },
};
