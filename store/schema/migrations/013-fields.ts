import { selectNumber } from '../../connection/connection.js';
import type { Migration } from '../migrate.js';
import { createStatement } from '../table.js';
import { swarms } from '../torrent-tables.js';

// Torrents get fields, and a swarm keeps every estimate. That takes another key, so its rows are moved.
export const fieldsMigration: Migration = {
  version: 13,
  statements: [
    'ALTER TABLE _torrents ADD COLUMN IF NOT EXISTS fields Map(String, String) CODEC(ZSTD(1)) AFTER leechers',
  ],
  async rewrite(connection) {
    const run = (sql: string): Promise<void> => connection.execute({ sql });
    const has = async (condition: string): Promise<boolean> => {
      const sql = `SELECT count() FROM system.tables WHERE database = currentDatabase() AND ${condition}`;
      return (await selectNumber(connection, { sql })) > 0;
    };
    if (await has("name = '_swarms' AND sorting_key = 'infohash'")) await run('RENAME TABLE _swarms TO _old_swarms');
    await run(createStatement(swarms));
    if (!(await has("name = '_old_swarms'"))) return;
    const columns = 'infohash, time, seeders, leechers, written';
    await run(`INSERT INTO _swarms (${columns}) SELECT ${columns} FROM _old_swarms`);
    await run('DROP TABLE _old_swarms SYNC');
  },
};
