// The rules for the console's own scripts.
import common from './eslint.config.mjs';

const names = `AbortController Blob DOMParser Event FileReader FormData URLSearchParams addEventListener atob clearTimeout
  createImageBitmap document fetch history innerHeight localStorage location scrollTo scrollY setTimeout`;

export default [
  ...common,
  {
    languageOptions: { globals: Object.fromEntries(names.split(/\s+/).map((name) => [name, 'readonly'])) },
    rules: { eqeqeq: 'error', 'no-eval': 'error', 'no-var': 'error' },
  },
];
