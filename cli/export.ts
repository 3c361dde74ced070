import { UsageError, WeirError } from '../base/errors.js';
import { stderrLog } from '../base/log.js';
import type { Connection } from '../store/connection/connection.js';
import { exportedTorrents, privateAmong } from '../store/torrents/export.js';
import { exportGraph, GRAPH_FORMATS } from '../store/graph/export.js';
import { allHashes, inSortedPages } from '../store/torrents/hash-pages.js';
import type { Filters } from '../store/search/filters.js';
import { matchingHashes } from '../store/search/search.js';
import type { GlobalOptions } from './command.js';
import { print, printAsIs } from './print-rows.js';
import { withStore } from './with-store.js';

export function exportTorrents(
  filters: Filters | undefined,
  withPrivate: boolean,
  location: GlobalOptions,
): Promise<void> {
  return whole(location, async (connection, signal) => {
    const pages = filters ? inSortedPages(matchingHashes(connection, filters, signal)) : allHashes(connection, signal);
    let [isEmpty, leftOut] = [true, 0];
    async function* lines(): AsyncIterable<Uint8Array> {
      for await (const hashes of pages) {
        isEmpty = false;
        const withheld = withPrivate ? new Set() : await privateAmong(connection, hashes);
        leftOut += withheld.size;
        yield* exportedTorrents(
          connection,
          hashes.filter((hash) => !withheld.has(hash)),
          signal,
        );
      }
    }
    await printAsIs(lines());
    if (leftOut > 0) {
      stderrLog.info(
        `Left out ${leftOut.toLocaleString('en')} private torrent${leftOut === 1 ? '' : 's'}. To include them, add --private.`,
      );
    }
    if (isEmpty) stderrLog.info(filters ? 'No torrent matches.' : 'The store has no torrents.');
  });
}

export function exportFriends(
  word: string | undefined,
  site: string | undefined,
  location: GlobalOptions,
): Promise<void> {
  const format = GRAPH_FORMATS.find((known) => known === word);
  if (!format) throw new UsageError(`a graph needs --format ${GRAPH_FORMATS.join(' or --format ')}`);
  return whole(location, (connection, signal) => print(exportGraph(connection, { format, site, signal })));
}

/** An export that was cut short must not pass for a whole one. */
async function whole(
  location: GlobalOptions,
  write: (connection: Connection, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const status = await withStore(location, (connection, signal) => write(connection, signal).then(() => 0));
  if (status !== 0) throw new WeirError('stopped before the end, so the export is incomplete');
}
