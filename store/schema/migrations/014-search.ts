import type { Migration } from '../migrate.js';

// `_search` loses its stored tokens and gets an index of words, and names that were misread are read again.
export const searchMigration: Migration = {
  version: 14,
  statements: [],
  // Most starts need neither this nor the reader of names.
  rewrite: async (connection, log) => (await import('./014-rewrite.js')).rewriteSearch(connection, log),
};
