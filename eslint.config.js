import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

const COMPONENTS = ['sources', 'operators', 'sinks'];
/** A layer may import only the layers after it. */
const LAYERS = [['cli', 'web'], COMPONENTS, ['services'], ['events'], ['engine'], ['store'], ['protocols'], ['base']];
/** These stand above all folders but the front ends. */
const TOP_FILES = ['catalogue', 'run-pipeline'];
const WITHOUT_RXJS = ['store', 'protocols'];

const forbid = (folders, forbidden) => ({
  files: folders.map((folder) => `${folder}/**`),
  rules: {
    'no-restricted-imports': [
      'error',
      {
        paths: folders.some((folder) => WITHOUT_RXJS.includes(folder)) ? ['rxjs'] : [],
        patterns: [{ regex: `^(\\.\\./)+((${forbidden.join('|')})/|(${TOP_FILES.join('|')})\\.js$)` }],
      },
    ],
  },
});

export default defineConfig(
  { ignores: ['dist', '.cache', 'weir-data', 'weir-sample-data'] },
  js.configs.recommended,
  ts.configs.recommended,
  { rules: { 'no-undef': 'off' } },
  {
    files: ['**/*.ts', '**/*.cts'],
    ignores: ['test/**', 'bench/**', 'examples/**', '*.config.ts'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  ...LAYERS.slice(1).map((folders, index) => {
    const above = LAYERS.slice(0, index + 1).flat();
    // Components are independent of each other, so their own layer is closed to them too.
    return forbid(folders, folders === COMPONENTS ? [...above, ...COMPONENTS] : above);
  }),
);
