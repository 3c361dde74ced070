import type { Content } from '../../../protocols/release-names/classify.js';
import { selectRows, type Connection } from '../../../store/connection/connection.js';
import { writeTorrents } from '../../../store/torrents/write.js';
import type { TokenizedTorrent } from '../../../events/torrent.js';

/** What is known of a torrent whose files are not, as an import brings it. */
type BareRow = Pick<TokenizedTorrent, 'infohash' | 'time'> & { comment?: string; content?: Content | '' };

const HASHES_PER_QUERY = 20_000;

/** A torrent with files completes a row without them, and keeps its date and what its source said of it. */
export async function storeTorrents(connection: Connection, torrents: readonly TokenizedTorrent[]): Promise<void> {
  const whole = torrents.filter(({ files }) => files.length > 0).map(({ infohash }) => infohash);
  const bareRows = [
    ...(await storedBareRows(connection, whole)),
    ...torrents.filter(({ files }) => files.length === 0),
  ];
  const earliest = new Map(bareRows.sort((a, b) => b.time - a.time).map((row) => [row.infohash, row]));
  const completed = torrents.map((torrent) => {
    const bare = torrent.files.length > 0 && earliest.get(torrent.infohash);
    if (!bare) return torrent;
    const { time, comment, content } = torrent;
    const kept = { comment: comment || bare.comment, content: content ?? (bare.content || undefined) };
    return { ...torrent, ...kept, time: Math.min(time, bare.time) };
  });
  await writeTorrents(connection, completed);
}

async function storedBareRows(connection: Connection, hashes: readonly string[]): Promise<BareRow[]> {
  const pages: BareRow[][] = [];
  for (let start = 0; start < hashes.length; start += HASHES_PER_QUERY) {
    // A crawled store has no such rows, and then only the small column of counts is read.
    const sql = `SELECT infohash, toUnixTimestamp64Micro(added) AS time, comment, stated_content AS content
                 FROM _torrents PREWHERE file_count = 0 WHERE infohash IN {hashes:Array(String)}`;
    pages.push(
      await selectRows(connection, { sql, params: { hashes: hashes.slice(start, start + HASHES_PER_QUERY) } }),
    );
  }
  return pages.flat();
}
