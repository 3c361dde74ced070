import bencode from 'bencode';
import { beforeAll, expect, it } from 'vitest';
import { parseTorrentFile } from '../../protocols/torrent.js';
import { scratch } from '../support/scratch.js';
import { fileWith, parseLines, set, sql, weir } from '../support/weir.js';
import { serving } from '../web/site.js';

const torrentFile = (name, flag) => {
  const info = { name, length: 5, 'piece length': 16384, pieces: Buffer.alloc(20), private: flag };
  return Buffer.from(bencode.encode({ comment: 'passkey=0123', info }));
};
const [MEMBERS, OPEN] = [torrentFile('Pond members', 1), torrentFile('Pond open', 0)];
const { infohash } = parseTorrentFile(MEMBERS);
const FLAGS = 'SELECT name, private FROM torrents ORDER BY name';
const EXPECTED = [
  { name: 'Pond members', private: true },
  { name: 'Pond open', private: false },
];
const data = scratch();

beforeAll(async () => {
  // A row that doesn't know of the flag, before and after the file that has it.
  const row = fileWith(
    'row.jsonl',
    JSON.stringify({ infohash, name: 'Pond members', comment: 'a', files: [{ path: 'a', size: 5 }] }),
  );
  for (const path of [row, fileWith('a.torrent', MEMBERS), fileWith('b.torrent', OPEN), row])
    await weir('import', path, '--data', data);
});

it('marks a private torrent, and exports it only when asked, with its mark', async () => {
  expect(await sql(data, FLAGS)).toEqual(EXPECTED);
  const { out, err } = await weir('export', 'torrents', '--data', data);
  expect(parseLines(out).map(({ name }) => name)).toEqual(['Pond open']);
  expect(err).toContain('Left out 1 private torrent.');
  const [all, other] = [await weir('export', 'torrents', '--private', '--data', data), scratch()];
  await weir('import', fileWith('all.jsonl', all.out), '--data', other);
  expect(await sql(other, FLAGS)).toEqual(EXPECTED);
});

it('leaves it out of feeds and Torznab unless they ask, and marks it on the page', async () => {
  const { url } = await serving(['serve', '--port', '0', '--data', data]);
  const text = async (path) => (await fetch(url + path)).text();
  for (const path of ['/search.rss?q=pond', `/search.rss?q=${infohash}`, '/api?t=search', '/api?t=search&q=pond']) {
    expect(await text(path), path).not.toContain('Pond members');
    expect(await text(`${path}&private=1`), path).toContain('Pond members');
  }
  expect(await text(`/torrents/${infohash}`)).toContain('<span class="tag">private</span>');
});

it('leaves it out of a watch unless that asks', async () => {
  const source = { search: { text: 'pond', existing: true, stop_at_end: true, private: '${private}' } };
  const file = fileWith(
    'w.yaml',
    JSON.stringify({ params: { private: false }, streams: { a: { source, sinks: ['jsonl'] } } }),
  );
  const names = async (...more) =>
    parseLines((await weir('run', file, ...more, '--data', data)).out).map(({ name }) => name);
  expect(await names()).toEqual(['Pond open']);
  expect(await names(...set({ private: true }))).toEqual(['Pond members']);
});
