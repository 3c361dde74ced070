import type { Migration } from '../migrate.js';

// Rows get an origin, torrents their totals, and sightings and messages an id that doesn't tell their sender.
export const originsMigration: Migration = {
  version: 12,
  statements: [
    'DROP VIEW IF EXISTS _seen_feed',
    ...['_crawls', '_popular', '_scores', '_migration_steps'].map((table) => `DROP TABLE IF EXISTS ${table}`),
  ],
  // Most starts need neither this nor the reader of names.
  rewrite: async (connection, log) => (await import('./012-rewrite.js')).rewriteRows(connection, log),
};
