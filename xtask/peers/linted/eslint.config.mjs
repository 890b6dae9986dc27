// Unlike `import`, `require` looks in NODE_PATH, where the peers are installed.
import { createRequire } from 'node:module';

export default [createRequire(import.meta.url)('@eslint/js').configs.recommended];
