import { printable, stderrLog } from '../base/log.js';
import { parseMagnetOrHash } from '../protocols/magnet.js';
import { dhtHashes } from '../protocols/torrent.js';
import { BlockList } from '../services/block-list.js';
import { BlockedHashes } from '../services/blocked-hashes.js';
import { purgeHashes, storedTorrents } from '../store/purge.js';
import type { GlobalOptions } from './command.js';
import { print } from './print-rows.js';
import { withStore } from './with-store.js';

/** Judges stored torrents with the code that `block` uses, so that the two can't disagree. */
export function purge(entries: readonly string[], isDry: boolean, location: GlobalOptions): Promise<number | void> {
  const list = new BlockList();
  for (const entry of entries) {
    const hash = parseMagnetOrHash(entry);
    if (hash) list.hashes.add(hash);
    else list.addFile(entry);
  }
  const learned = new BlockedHashes(isDry ? undefined : location.data, list.ruleIds());
  return withStore(location, async (connection, signal) => {
    signal.addEventListener('abort', () => stderrLog.warn('stopped before the end; run it again to finish'));
    // A listed hash may have sightings without being a stored torrent.
    const doomed = new Set(list.hashes);
    let torrents = 0;
    for await (const page of storedTorrents(connection, list.hasTextRules)) {
      const lines: string[] = [];
      for (const torrent of page) {
        const hashes = dhtHashes(torrent);
        const rule = list.ruleFor(hashes, [torrent.name, ...torrent.paths]);
        if (rule === undefined) continue;
        for (const hash of hashes) {
          doomed.add(hash);
          if (!list.hashes.has(hash)) learned.add(hash, rule);
        }
        lines.push(`${torrent.infohash}  ${printable(torrent.name)}\n`);
      }
      torrents += lines.length;
      await print([lines.join('')]);
    }
    if (!isDry) await purgeHashes(connection, [...doomed]);
    stderrLog.info(`${isDry ? 'Would remove' : 'Removed'} ${torrents} torrent${torrents === 1 ? '' : 's'}.`);
  });
}
