import { UsageError, WeirError } from '../base/errors.js';
import { stderrLog } from '../base/log.js';
import { ownVersion } from '../package-root.js';
import type { Connection } from '../store/connection/connection.js';
import { exportDataset } from '../store/dataset/export.js';
import type { Manifest } from '../store/dataset/manifest.js';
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
    tellOfPrivate(leftOut);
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

export function exportToFolder(folder: string, options: Manifest['options'], location: GlobalOptions): Promise<void> {
  let work: Promise<unknown> | undefined;
  const write = async (connection: Connection, signal: AbortSignal): Promise<void> => {
    const { files, left_out } = await (work = exportDataset(
      connection,
      folder,
      { version: ownVersion(), options },
      signal,
    ));
    stderrLog.info(`Wrote ${files.length} Parquet files and their manifest to ${folder}.`);
    tellOfPrivate(left_out.private_torrents);
    if (left_out.tables.length > 0)
      stderrLog.info(`Left out your own tables, which Weir can't anonymise: ${left_out.tables.join(', ')}.`);
    if (options.anonymise)
      stderrLog.info('Before you publish it, read what can still identify someone: docs/datasets.md.');
  };
  // After Ctrl-C, it still has to remove what it wrote.
  return whole(location, write).finally(() => work?.catch(() => undefined));
}

function tellOfPrivate(leftOut: number): void {
  if (leftOut === 0) return;
  const torrents = `${leftOut.toLocaleString('en')} private torrent${leftOut === 1 ? '' : 's'}`;
  stderrLog.info(`Left out ${torrents}. To include them, add --private.`);
}

/** An export that was cut short must not pass for a whole one. */
async function whole(
  location: GlobalOptions,
  write: (connection: Connection, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const status = await withStore(location, (connection, signal) => write(connection, signal).then(() => 0));
  if (status !== 0) throw new WeirError('stopped before the end, so the export is incomplete');
}
