import type { TokenizedTorrent } from '../index.js';
import { classify } from '../../store/classify.js';
import { insertRows, toDateTime, type Connection } from '../../store/connection.js';

const CLASS_COLUMNS = ['category', 'season', 'episode'];

/** `_torrents` comes last: a row there says that the torrent is stored, and makes its rows in the others count. */
export async function storeTorrents(connection: Connection, torrents: readonly TokenizedTorrent[]): Promise<void> {
  const classes = torrents.map(classify).map(({ category, season, episode }) => [category, season, episode]);
  await insertRows(
    connection,
    '_search',
    ['added', 'infohash', 'size', 'name_text', 'name_tokens', 'all_text', 'all_tokens', ...CLASS_COLUMNS],
    torrents.map(({ time, infohash, size, search }, index) => [
      toDateTime(time),
      infohash,
      size,
      search.name,
      search.name_tokens,
      search.all,
      search.all_tokens,
      ...(classes[index] ?? []),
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
    [
      'infohash',
      'infohash_v2',
      'added',
      'name',
      'raw_name',
      'comment',
      'size',
      'file_count',
      'paths',
      'sizes',
      ...CLASS_COLUMNS,
    ],
    torrents.map(({ infohash, infohash_v2 = '', time, name, raw_name = '', comment = '', size, files }, index) => [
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
      ...(classes[index] ?? []),
    ]),
  );
}
