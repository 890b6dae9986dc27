// An MCP server over stdio whose tools have schemas that a plain form can't show. Each gives its arguments back.
import readline from 'node:readline';

const object = (properties, more) => ({ type: 'object', properties, ...more });
const point = object({ x: { type: 'number' } });
const tools = Object.entries({
  mixed: object(
    {
      note: { type: 'string' },
      either: { anyOf: [{ type: 'integer' }, { $ref: '#/$defs/point' }] },
      word: { $ref: '#/$defs/word' },
    },
    { $defs: { point, word: { type: 'string' } } },
  ),
  union: {
    type: 'object',
    oneOf: [
      object({ id: { type: 'integer' } }, { required: ['id'] }),
      object({ name: { type: 'string' } }, { required: ['name'] }),
    ],
  },
}).map(([name, inputSchema]) => ({ name, description: 'Echoes.', inputSchema, annotations: { readOnlyHint: true } }));

const results = {
  initialize: () => ({
    protocolVersion: '2025-06-18',
    capabilities: { tools: {} },
    serverInfo: { name: 'odd', version: '1' },
  }),
  'tools/list': () => ({ tools }),
  'tools/call': (params) => ({ content: [{ type: 'text', text: JSON.stringify(params.arguments) }] }),
};

for await (const line of readline.createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  const outcome = results[method]
    ? { result: results[method](params) }
    : { error: { code: -32601, message: 'no such method' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }));
}
