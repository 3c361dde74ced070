import { UsageError } from '../base/errors.js';
import { printable, stderrLog } from '../base/log.js';
import { unknownName } from '../base/names.js';
import { parseMagnetOrHash } from '../protocols/magnet.js';
import { dhtHashes } from '../protocols/torrent.js';
import { builtInAbuseWords } from '../services/abuse-words.js';
import { BlockList } from '../services/block-list.js';
import { selectNumber, type Connection } from '../store/connection/connection.js';
import { originNames } from '../store/sightings/origins.js';
import { removeOrigin } from '../store/sightings/remove-origin.js';
import { settleOthers } from '../store/sightings/settle.js';
import { allHashes, inSortedPages } from '../store/torrents/hash-pages.js';
import { removePurged, storedTorrents, type StoredTorrent } from '../store/torrents/purge.js';
import { keepOut, letIn } from '../store/torrents/purged.js';
import type { Filters } from '../store/search/filters.js';
import { matchingHashes } from '../store/search/search.js';
import type { GlobalOptions } from './command.js';
import { print } from './print-rows.js';
import { withStore } from './with-store.js';

/** What a purge applies to: block lists, or a search. */
export interface Selection {
  /** Hashes that are named outright. They may have sightings, or come later, without being stored torrents. */
  listed: ReadonlySet<string>;
  /** The names that `ruleFor` may give. */
  rules: ReadonlySet<string>;
  needsPaths: boolean;
  candidates(connection: Connection, signal: AbortSignal): AsyncIterable<string[]>;
  ruleFor(torrent: StoredTorrent): string | undefined;
}

const counted = (count: number, one: string, many: string): string =>
  `${count.toLocaleString('en')} ${count === 1 ? one : many}`;

const shownName = ({ name, paths }: StoredTorrent): string =>
  builtInAbuseWords().matches(name, paths) ? '(name withheld)' : printable(name);

/** Judges stored torrents with the code that `block` uses, so that the two can't disagree. */
export function byLists(entries: readonly string[]): Selection {
  const list = new BlockList();
  for (const entry of entries) {
    const hash = parseMagnetOrHash(entry);
    if (hash) list.hashes.add(hash);
    else list.add(entry);
  }
  return {
    listed: list.hashes,
    rules: list.ruleIds(),
    needsPaths: list.hasTextRules,
    candidates: (connection, signal) =>
      list.hasTextRules ? allHashes(connection, signal) : inSortedPages([[...list.hashes]]),
    ruleFor: (torrent) => list.ruleFor({ ...torrent, hashes: dhtHashes(torrent) }),
  };
}

/** `rule` names the search as it was typed. */
export function bySearch(filters: Filters, rule: string): Selection {
  return {
    listed: new Set(),
    rules: new Set([rule]),
    needsPaths: false,
    candidates: (connection, signal) => inSortedPages(matchingHashes(connection, filters, signal)),
    ruleFor: () => rule,
  };
}

export function purge(selection: Selection, isDry: boolean, location: GlobalOptions): Promise<number | void> {
  return withStore(location, async (connection, signal) => {
    signal.addEventListener('abort', () => stderrLog.warn('stopped before the end; run it again to finish'));
    const note = (entries: [string, string][]): Promise<void> => keepOut(connection, isDry ? [] : entries);
    for await (const page of inSortedPages([[...selection.listed]])) await note(page.map((hash) => [hash, hash]));
    let torrents = 0;
    for await (const page of selection.candidates(connection, signal)) {
      const doomed = (await storedTorrents(connection, page, selection.needsPaths)).flatMap((torrent) => {
        const rule = selection.ruleFor(torrent);
        return rule === undefined ? [] : { ...torrent, rule };
      });
      await note(doomed.flatMap((one) => dhtHashes(one).map((hash): [string, string] => [hash, one.rule])));
      await print([doomed.map((torrent) => `${torrent.infohash}  ${shownName(torrent)}\n`).join('')]);
      torrents += doomed.length;
    }
    if (!isDry) await removePurged(connection);
    stderrLog.info(`${isDry ? 'Would remove' : 'Removed'} ${counted(torrents, 'torrent', 'torrents')}.`);
  });
}

export function purgeOrigin(
  name: string,
  { isDry, keepsCounts }: { isDry: boolean; keepsCounts: boolean },
  location: GlobalOptions,
): Promise<number | void> {
  return withStore(location, async (connection, signal) => {
    signal.addEventListener('abort', () => stderrLog.warn('stopped before the end; run it again to finish'));
    // A killed replay may not have noted its origin.
    await settleOthers(connection, 'all');
    const names = (await originNames(connection)).sort();
    if (!names.includes(name)) throw new UsageError(`--origin: ${unknownName('origin', name, names)}`);
    const sql = 'SELECT count() FROM sightings WHERE origin = {name:String}';
    const sightings = counted(await selectNumber(connection, { sql, params: { name } }), 'sighting', 'sightings');
    if (!isDry) await removeOrigin(connection, name, keepsCounts);
    const rest = keepsCounts ? 'messages. Its counts stay' : 'messages and counts';
    stderrLog.info(`${isDry ? 'Would remove' : 'Removed'} ${sightings} of ${printable(name)}, with its ${rest}.`);
  });
}

/** Without a selection, it lets in all that was ever purged. */
export function undoPurge(selection: Selection | undefined, location: GlobalOptions): Promise<number | void> {
  return withStore(location, async (connection) => {
    const freed = await letIn(connection, selection && [...selection.rules]);
    stderrLog.info(`${counted(freed, 'hash', 'hashes')} may be stored again.`);
    return freed > 0 ? 0 : 1;
  });
}
