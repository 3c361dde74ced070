import { selectRows, type Connection } from './connection.js';

export interface StoredTorrent {
  infohash: string;
  infohash_v2: string;
  name: string;
  paths: string[];
}

const TORRENTS_PER_PAGE = 5000;
/** Each round rewrites the parts that it touches, so it takes as many hashes as fit a query. */
const HASHES_PER_ROUND = 250_000;
/** `_torrents` comes last, so that a purge that was cut short finds its work again. */
const TABLES = ['_search', '_sightings', '_seen', '_announces', '_swarms', '_second_hashes', '_torrents'];

/** Every stored torrent, in pages. Reading the paths is most of the cost. */
export async function* storedTorrents(connection: Connection, withPaths: boolean): AsyncIterable<StoredTorrent[]> {
  for (let after = ''; ;) {
    const page = await selectRows<StoredTorrent>(connection, {
      sql: `SELECT infohash, infohash_v2, name, ${withPaths ? 'paths' : '[] AS paths'} FROM _torrents FINAL
            WHERE infohash IN (SELECT infohash FROM _torrents WHERE infohash > {after:String} ORDER BY infohash LIMIT ${TORRENTS_PER_PAGE})
            ORDER BY infohash`,
      params: { after },
    });
    const last = page.at(-1);
    if (!last) return;
    yield page;
    after = last.infohash;
  }
}

/** Removes all that the store has under these hashes. It rewrites the data, where a plain DELETE would only hide it. */
export async function purgeHashes(connection: Connection, hashes: readonly string[]): Promise<void> {
  for (const table of TABLES) {
    for (let start = 0; start < hashes.length; start += HASHES_PER_ROUND) {
      await connection.execute({
        sql: `ALTER TABLE ${table} DELETE WHERE infohash IN {hashes:Array(String)} SETTINGS mutations_sync = 1`,
        params: { hashes: hashes.slice(start, start + HASHES_PER_ROUND) },
      });
    }
  }
}
