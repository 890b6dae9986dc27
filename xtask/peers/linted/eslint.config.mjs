// Unlike `import`, `require` looks in NODE_PATH, where the peers are installed.
import { createRequire } from 'node:module';

const globals = { URL: 'readonly', console: 'readonly', performance: 'readonly', process: 'readonly' };

export default [
  createRequire(import.meta.url)('@eslint/js').configs.recommended,
  { files: ['console/*.mjs'], languageOptions: { globals } },
];
