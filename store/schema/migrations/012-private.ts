import type { Migration } from '../migrate.js';
import { torrentsSelect } from '../../torrents/view.js';

// The flag of BEP 27. Earlier releases didn't keep it, so their rows count as public until the torrent is stored again.
export const privateMigration: Migration = {
  version: 12,
  statements: [
    'ALTER TABLE _torrents ADD COLUMN IF NOT EXISTS private Bool CODEC(ZSTD(1))',
    'ALTER TABLE _search ADD COLUMN IF NOT EXISTS private Bool CODEC(ZSTD(1))',
    `ALTER TABLE _torrents MODIFY COLUMN preference DEFAULT
      (8 * private + 2 * (position(name, '\\xEF\\xBF\\xBD') = 0) + (comment != '') - 4 * (file_count = 0))
      * bitShiftLeft(toInt64(1), 56) - toUnixTimestamp64Micro(added)`,
    `CREATE OR REPLACE VIEW torrents AS ${torrentsSelect()}`,
  ],
};
