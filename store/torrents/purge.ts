import { selectNumber, selectRows, type Connection } from '../connection/connection.js';
import { TABLES } from '../schema/tables.js';
import { EITHER_HASH } from './known.js';
import { latestTorrents } from './rows.js';

export interface StoredTorrent {
  infohash: string;
  infohash_v2: string;
  name: string;
  /** As a dump stated it, or empty. */
  content: string;
  paths: string[];
}

/** The stored torrents that have one of these hashes. Reading the paths is most of the cost. */
export function storedTorrents(
  connection: Connection,
  hashes: readonly string[],
  withPaths: boolean,
): Promise<StoredTorrent[]> {
  return selectRows<StoredTorrent>(connection, {
    sql: `SELECT * FROM (${latestTorrents('infohash, infohash_v2, name, stated_content AS content', EITHER_HASH)}) AS named
          LEFT JOIN (SELECT infohash, paths FROM _files FINAL WHERE ${withPaths} AND infohash IN (${EITHER_HASH})) AS listed
          USING infohash ORDER BY infohash`,
    params: { hashes },
  });
}

/** Removes all that the store has under the hashes that it keeps out. `_torrents` is last, so a cut loses no work. */
export async function removePurged(connection: Connection): Promise<void> {
  if (!(await selectNumber(connection, { sql: 'SELECT 1 FROM _purged LIMIT 1' }))) return;
  // Twice, since a running pipeline may have checked a batch before its hashes were noted, and written it since.
  for (const { name, hash } of [...TABLES, ...TABLES]) {
    const isPurged = `${hash} IN (SELECT infohash FROM _purged)`;
    const sql = `SELECT 1 FROM ${name} WHERE ${isPurged} LIMIT 1`;
    // After a purge that was cut short, one replica may have rows that the one which answers has not.
    if (!hash || !(connection.cluster ?? (await selectNumber(connection, { sql })))) continue;
    // This rewrites the data, where a plain DELETE would only hide it.
    await connection.execute({ sql: `ALTER TABLE ${name} DELETE WHERE ${isPurged} SETTINGS mutations_sync = 1` });
  }
}
