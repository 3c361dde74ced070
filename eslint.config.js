import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

/** Imports point down: front ends, components, services, events, engine, store, protocols, base. */
const forbid = (files, folders, packages = []) => ({
  files,
  rules: {
    'no-restricted-imports': [
      'error',
      { paths: packages, patterns: [{ regex: `^(\\.\\./)+(${folders.join('|')})/` }] },
    ],
  },
});
const frontEnds = ['cli', 'web'];
const components = ['sources', 'operators', 'sinks'];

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
  forbid(['protocols/**'], [...frontEnds, ...components, 'services', 'engine', 'store'], ['rxjs']),
  forbid(['engine/**'], [...frontEnds, ...components, 'services', 'store']),
  forbid(['store/**'], [...frontEnds, ...components, 'services']),
  forbid(['services/**', 'sources/**', 'operators/**', 'sinks/**'], [...frontEnds, ...components]),
);
