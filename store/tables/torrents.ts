import type { TokenizedTorrent } from '../../engine/events/index.js';
import { insertRows, toDateTime, type Connection } from '../connection.js';

/** `_torrents` comes last: a row there says that the torrent is stored, and makes its rows in the others count. */
export async function storeTorrents(connection: Connection, torrents: readonly TokenizedTorrent[]): Promise<void> {
  await insertRows(
    connection,
    '_search',
    ['added', 'infohash', 'size', 'name_text', 'name_tokens', 'all_text', 'all_tokens'],
    torrents.map(({ time, infohash, size, search }) => [
      toDateTime(time),
      infohash,
      size,
      search.name,
      search.name_tokens,
      search.all,
      search.all_tokens,
    ]),
  );
  await insertRows(
    connection,
    '_second_hashes',
    ['hash', 'infohash'],
    torrents.flatMap(({ infohash, infohash_v2 }) =>
      infohash_v2 && !infohash_v2.startsWith(infohash) ? [[infohash_v2.slice(0, 40), infohash]] : [],
    ),
  );
  await insertRows(
    connection,
    '_torrents',
    ['infohash', 'infohash_v2', 'added', 'name', 'raw_name', 'comment', 'size', 'file_count', 'paths', 'sizes'],
    torrents.map(({ infohash, infohash_v2 = '', time, name, raw_name = '', comment = '', size, files }) => [
      infohash,
      infohash_v2,
      toDateTime(time),
      name,
      raw_name,
      comment,
      size,
      files.length,
      files.map((file) => file.path),
      files.map((file) => file.size),
    ]),
  );
}
