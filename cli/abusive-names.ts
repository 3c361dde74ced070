import { builtInAbuseWords } from '../services/abuse-words.js';
import type { Connection } from '../store/connection/connection.js';
import type { Finding } from '../store/upkeep/doctor/finding.js';
import { allHashes } from '../store/torrents/hash-pages.js';
import { storedTorrents } from '../store/torrents/purge.js';

/** Counts the stored torrents that `builtin:abuse` would have kept out. It names none of them. */
export async function checkAbusiveNames(connection: Connection, signal: AbortSignal): Promise<Finding[]> {
  const words = builtInAbuseWords();
  let count = 0;
  for await (const page of allHashes(connection, signal)) {
    for (const { name, paths } of await storedTorrents(connection, page, true)) if (words.matches(name, paths)) count++;
  }
  if (count === 0) return [];
  const problem = `${count.toLocaleString('en')} stored ${count === 1 ? 'torrent matches' : 'torrents match'} builtin:abuse`;
  return [{ problem, advice: 'To remove them and keep them out: weir purge builtin:abuse' }];
}
