// A model whose replies the test writes, in OpenAI's chat format.
import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';

let calls = 0;

export const calling = (...wanted) => ({
  tool_calls: wanted.map(([name, args], index) => ({
    index,
    id: `c${(calls += 1)}`,
    function: { name, arguments: JSON.stringify(args) },
  })),
});

export async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

/** A reply is a delta, a list of deltas and promises to wait for between them, or the status of an error. */
export async function startModel() {
  const model = { replies: [], requests: [] };
  model.server = http.createServer(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(404).end();
    model.requests.push(await json(request));
    const reply = model.replies.shift() ?? { content: 'Noted.' };
    if (typeof reply === 'number') return response.writeHead(reply).end('{"error": {"message": "the model is away"}}');
    const send = (frame) => response.write(`data: ${JSON.stringify(frame)}\n\n`);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const piece of [reply].flat()) send({ choices: [{ delta: (await piece) ?? {} }] });
    send({ choices: [{ delta: {}, finish_reason: 'stop' }], usage: { prompt_tokens: 900, completion_tokens: 40 } });
    response.end('data: [DONE]\n\n');
  });
  model.url = `http://127.0.0.1:${await listening(model.server)}/v1`;
  return model;
}
