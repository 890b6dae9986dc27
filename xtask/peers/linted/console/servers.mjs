// Real MCP servers, over stdio and HTTP, and a login at a real issuer.
import { spawn } from 'node:child_process';
import net from 'node:net';
import path from 'node:path';

import { calling, listening } from './model.mjs';
import { peer } from './operator.mjs';

const EVERYTHING = peer('@modelcontextprotocol/server-everything/dist/index.js');
const stdio = (...args) => ({ command: process.execPath, args, trustHints: true });
const row = (name) => `[data-server="${name}"]`;

async function freePort() {
  const server = net.createServer();
  const port = await listening(server);
  server.close();
  return port;
}

/** Resolves once the program has said that it listens on this port. */
async function serve(op, port, program, args, env) {
  const child = spawn(program, args, { env: { ...op.env, ...env }, cwd: op.home, stdio: ['ignore', 'pipe', 'pipe'] });
  op.cleanups.push(() => child.kill());
  await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (text) => `${text}`.includes(port) && resolve());
    child.on('exit', () => reject(new Error(`${args} ended`)));
  });
}

export default {
  async 'a server that is added connects, and one that failed can be reconnected'(op) {
    const port = await freePort();
    await op.start('servers');
    op.write('mcp.json', {
      mcpServers: { all: stdio(EVERYTHING, 'stdio'), web: { url: `http://127.0.0.1:${port}/mcp`, trustHints: true } },
    });
    await op.see('connected', `${row('all')} .good`);
    await op.see('failed', `${row('web')} .bad`);
    await op.look('servers');
    await serve(op, port, process.execPath, [...process.execArgv, EVERYTHING, 'streamableHttp'], { PORT: port });
    await op.press('Reconnect');
    await op.see('connected', row('web'));
    await op.open('tool?name=mcp__web__echo');
    await op.field('arg.message').fill('over HTTP');
    await op.press('Test');
    await op.see('over HTTP', '.result');
    await op.open('catalogs');
    await op.look('catalogs');
  },

  async 'resources, templates, pictures and questions of a server'(op) {
    op.write('mcp.json', { mcpServers: { all: stdio(EVERYTHING, 'stdio') } });
    await op.start('resources');
    await op.see('architecture.md');
    await op.look('resources');
    await op.page.getByRole('link', { name: 'architecture.md' }).click();
    await op.press('Read');
    await op.see('Architecture', '.result');
    await op.look('resource');
    await op.follow('Templates');
    await op.page.getByRole('link', { name: /args.prompt/ }).click();
    const template = await op.text('h1');
    await op.field('arg.city').fill('Oslo');
    await op.press('Show its messages');
    await op.see('Oslo', '.result');
    await op.look('template');

    await op.follow('Chat');
    op.model.replies.push(calling(['mcp__all__get-tiny-image', {}], ['mcp__all__trigger-elicitation-request', {}]));
    await op.say(`${template} Bergen`);
    await op.see('Bergen', '.said');
    await op.press('Approve');
    const asking = op.page.locator('.question', { hasText: 'legal name' });
    await asking.locator('input').fill('Ada');
    await asking.getByRole('button').click();
    await op.page.locator('.question', { hasNotText: 'legal name' }).waitFor();
    await op.press('Stop');
    await op.page.locator('.question').waitFor({ state: 'detached' });
    await op.open(op.page.url().replace('/chat?', '/session?'));
    await op.page.locator('.call canvas[width]').waitFor();
  },

  async 'forms send whatever call accepts'(op) {
    op.write('mcp.json', { mcpServers: { odd: stdio(path.join(import.meta.dirname, 'odd_server.mjs')) } });
    await op.start('servers');
    await op.see('connected');
    await op.open('tool?name=mcp__odd__mixed');
    await op.field('empty.arg.note').check();
    await op.field('arg.either').fill('{"x": 1}');
    await op.field('arg.word').fill('plain');
    await op.press('Test');
    await op.see('{"note":"","either":{"x":1},"word":"plain"}', '.result');
    await op.open('tool?name=mcp__odd__union');
    await op.field('arg.id').fill('7');
    await op.press('Test');
    await op.see('{"id":7}', '.result');
  },

  async 'Log in connects a server that wants a token'(op) {
    const issuer = new (await import(peer('oauth2-mock-server/dist/index.mjs'))).OAuth2Server();
    const port = await freePort();
    const url = `http://127.0.0.1:${port}/mcp`;
    await issuer.issuer.keys.generate('RS256');
    issuer.service.on('beforeTokenSigning', (token) => (token.payload.aud = url));
    await issuer.start(0, '127.0.0.1');
    op.cleanups.push(() => void issuer.stop());
    await serve(op, port, op.program, [
      '--agent',
      `${op.home}/other`,
      'mcp',
      '--http',
      `127.0.0.1:${port}`,
      '--issuer',
      issuer.issuer.url,
      '--audience',
      url,
    ]);
    op.write('mcp.json', { mcpServers: { locked: { url, oauth: { clientId: 'console' } } } });
    await op.start('servers');
    await op.see('failed', row('locked'));
    await op.press('Log in');
    await op.follow('Go on at its issuer');
    await op.page.bringToFront();
    await op.see('connected', `${row('locked')} .good`);
  },
};
