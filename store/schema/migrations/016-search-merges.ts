import { selectNumber, selectRows } from '../../connection/connection.js';
import type { Migration } from '../migrate.js';
import { createStatement } from '../table.js';
import { search } from '../torrent-tables.js';

const OLD = '_upgrade_search';

// `_search` gets an engine whose merges take bounded memory. Its parts are linked into the new table, and not copied.
export const searchMergesMigration: Migration = {
  version: 16,
  statements: [],
  async rewrite(connection) {
    const run = (sql: string): Promise<void> => connection.execute({ sql });
    const [old] = await selectRows<{ name: string }>(connection, {
      sql: `SELECT name FROM system.tables
            WHERE database = currentDatabase() AND name IN ('_search', '${OLD}') AND engine LIKE '%Replacing%'`,
    });
    if (!old) return;
    if (old.name !== OLD) await run(`RENAME TABLE _search TO ${OLD}`);
    await run(createStatement(search));
    if (await selectNumber(connection, { sql: `SELECT count() FROM ${OLD}` }))
      await run(`ALTER TABLE _search REPLACE PARTITION tuple() FROM ${OLD}`);
    await run(`DROP TABLE ${OLD} SYNC`);
  },
};
