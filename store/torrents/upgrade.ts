// Torrents that were stored before names were understood are derived again, while searches and writes go on.

import { causeOf } from '../../base/errors.js';
import type { Log } from '../../base/log.js';
import { selectRows, type Connection } from '../connection/connection.js';
import type { Sized } from './derive.js';
import type { Filters } from '../search/filters.js';

const TORRENTS_PER_PAGE = 5000;
/** This many take a few seconds. */
const MOST_AT_ONCE = 5000;
const REPORT_EVERY_MS = 60_000;

/** How many torrents are still to be derived, give or take the copies of those that are stored twice. */
export async function countEarlierTorrents(connection: Connection): Promise<number> {
  const [row] = await selectRows<{ earlier: number }>(connection, {
    sql: 'SELECT greatest(0, countIf(revision = 0) - countIf(revision > 0)) AS earlier FROM _search',
  });
  return row?.earlier ?? 0;
}

/** Says so if the search depends on what has not been read yet from every stored name. */
export async function upgradeNotice(connection: Connection, filters: Filters): Promise<string | undefined> {
  const { match, content, title, year, resolution, codec, season, episode } = filters;
  const isAffected = match === 'best' || [content, title, year, resolution, codec, season, episode].some(Boolean);
  const earlier = isAffected ? await countEarlierTorrents(connection) : 0;
  if (earlier === 0) return undefined;
  return (
    `The names of ${earlier.toLocaleString('en')} torrents from an earlier Weir are still to be read, so this search ` +
    'may miss some of them. "weir serve" and every run that stores do that in the background.'
  );
}

/** A small store is upgraded by whichever command opens it first. A larger one waits for a run or a server. */
export async function upgradeIfSmall(connection: Connection): Promise<void> {
  if ((await countEarlierTorrents(connection)) <= MOST_AT_ONCE) await upgradeTorrents(connection);
}

/** Upgrades in the background. The result stops it, and the next start goes on from there. */
export function startUpgrade(connection: Connection, log: Log): () => Promise<void> {
  const stopping = new AbortController();
  let [derived, reportAt] = [0, 0];
  const report = (count: number, share: number): void => {
    derived += count;
    if (performance.now() < reportAt) return;
    reportAt = performance.now() + REPORT_EVERY_MS;
    log.info(
      `reading the names of torrents that an earlier Weir stored, in the background: ${Math.floor(share * 100)}%`,
    );
  };
  const ended = upgradeTorrents(connection, stopping.signal, report).then(
    () => void (derived > 0 && log.info('the names of all stored torrents have been read')),
    (error: unknown) => {
      if (!stopping.signal.aborted)
        log.warn(`reading the names of stored torrents will go on at the next start: ${causeOf(error)}`);
    },
  );
  return () => {
    stopping.abort();
    return ended;
  };
}

/**
 * It keeps no position: what is left is what still has revision 0. So it may be cut short at any time, and run in
 * several processes.
 */
export async function upgradeTorrents(
  connection: Connection,
  signal?: AbortSignal,
  onProgress?: (derived: number, share: number) => void,
): Promise<void> {
  const sql = 'SELECT 1 FROM _search WHERE revision = 0 LIMIT 1';
  if ((await selectRows(connection, { sql, signal })).length === 0) return;
  // Most starts end above, and need not load the parser of names.
  const { derivePage } = await import('./derive.js');
  for (let after = ''; ;) {
    const page = await selectRows<Sized & { revision: number }>(connection, {
      sql: `SELECT infohash, file_count, revision FROM _torrents
            WHERE infohash > {after:String} AND infohash <= (
              SELECT max(infohash) FROM (
                SELECT infohash FROM _torrents WHERE infohash > {after:String} ORDER BY infohash LIMIT ${TORRENTS_PER_PAGE}))
            ORDER BY infohash, preference DESC, revision DESC LIMIT 1 BY infohash`,
      params: { after },
      signal,
    });
    const last = page.at(-1);
    if (!last) return dropReplacedRows(connection);
    const earlier = page.filter(({ revision }) => revision === 0);
    await derivePage(connection, earlier, signal);
    after = last.infohash;
    // Hashes are spread evenly, so the last one says how far it has come.
    if (earlier.length > 0) onProgress?.(earlier.length, parseInt(after.slice(0, 4), 16) / 0x10000);
  }
}

/**
 * Rows that a killed write left without a torrent go too, or every start would look for it again. ClickHouse does this
 * in the background, and goes on with it after a restart.
 */
async function dropReplacedRows(connection: Connection): Promise<void> {
  const sql = `SELECT 1 FROM system.mutations WHERE database = currentDatabase() AND table = '_search' AND NOT is_done`;
  if ((await selectRows(connection, { sql })).length > 0) return;
  await connection.execute({
    sql: `ALTER TABLE _search DELETE WHERE revision = 0 AND short_hash NOT IN (
            SELECT cityHash64(infohash) FROM _torrents FINAL WHERE revision = 0) SETTINGS mutations_sync = 0`,
  });
}
