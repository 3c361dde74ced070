import { selectRows, type Connection } from '../connection/connection.js';

export interface StoredTorrent {
  infohash: string;
  infohash_v2: string;
  name: string;
  /** As a dump stated it, or empty. */
  content: string;
  paths: string[];
}

/** `_torrents` comes last, so that a purge that was cut short finds its work again. */
const TABLES = [
  '_search',
  '_sightings',
  '_messages',
  '_seen',
  '_announces',
  '_announce_slots',
  '_swarms',
  '_failures',
  '_looked_at',
  '_second_hashes',
  '_torrents',
];
const isPurgedIn = (table: string): string =>
  `${table === '_messages' ? 'lower(hex(target))' : 'infohash'} IN (SELECT infohash FROM _purged)`;

/** The stored torrents that have one of these hashes. Reading the paths is most of the cost. */
export function storedTorrents(
  connection: Connection,
  hashes: readonly string[],
  withPaths: boolean,
): Promise<StoredTorrent[]> {
  return selectRows<StoredTorrent>(connection, {
    sql: `WITH {hashes:Array(String)} AS chosen
          SELECT infohash, infohash_v2, name, stated_content AS content, ${withPaths ? 'paths' : '[] AS paths'}
          FROM _torrents FINAL
          WHERE infohash IN (SELECT arrayJoin(chosen) UNION ALL SELECT infohash FROM _second_hashes WHERE hash IN chosen)
          ORDER BY infohash`,
    params: { hashes },
  });
}

/** Removes all that the store has under the hashes that it keeps out. */
export async function removePurged(connection: Connection): Promise<void> {
  // Twice, since a running pipeline may have checked a batch before its hashes were noted, and written it since.
  for (const table of [...TABLES, ...TABLES]) {
    if (
      (await selectRows(connection, { sql: `SELECT 1 FROM ${table} WHERE ${isPurgedIn(table)} LIMIT 1` })).length === 0
    )
      continue;
    // This rewrites the data, where a plain DELETE would only hide it.
    await connection.execute({
      sql: `ALTER TABLE ${table} DELETE WHERE ${isPurgedIn(table)} SETTINGS mutations_sync = 1`,
    });
  }
  // A server's copy of the most popular names, which it makes again.
  for (const table of ['_popular', '_scores']) await connection.execute({ sql: `DROP TABLE IF EXISTS ${table}` });
}
