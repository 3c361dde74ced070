import type { Migration } from '../migrate.js';

// What `lookup` and `map` add to a sighting. Adding a column rewrites no stored row.
export const sightingFieldsMigration: Migration = {
  version: 11,
  statements: [
    `ALTER TABLE _sightings ADD COLUMN IF NOT EXISTS fields Map(String, String) CODEC(ZSTD(1))`,

    `CREATE OR REPLACE VIEW sightings AS
      SELECT time, infohash, kind, client, peer, address, port, fields FROM _sightings FINAL
      SETTINGS do_not_merge_across_partitions_select_final = 1`,
  ],
};
