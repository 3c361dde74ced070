import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { torrentFile } from '../support/events.js';
import { scratch } from '../support/scratch.js';
import { fileWith, parseLines, rows, sql, weir } from '../support/weir.js';

const named = (name) => torrentFile({ name, length: 1 }).bytes;
const names = async (data) => (await sql(data, 'SELECT name FROM torrents ORDER BY name')).map(({ name }) => name);

function folderWith(files) {
  const folder = scratch();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

it('reads files as users keep them, and names the broken ones', async () => {
  const data = scratch();
  const folder = folderWith({
    'a,b.torrent': named('comma'),
    'deep/er/B.TORRENT': named('upper'),
    'c.torrent': gzipSync(named('gzipped')),
    'd.torrent.gz': gzipSync(named('gz')),
    'e.torrent': Buffer.concat([named('trailing'), Buffer.from('\r\n')]),
    '._e.torrent': 'resource fork',
    'notes.txt': 'ignored',
    'loop.torrent': 'l-3:e',
    'cut.torrent': gzipSync(named('cut')).subarray(0, 30),
    'esc\x1b[2J.torrent': '',
  });
  symlinkSync(folder, join(folder, 'deep/back'));
  const { code, err } = await weir(
    'import',
    folder,
    fileWith('any-name', named('direct')),
    'missing.torrent',
    '--data',
    data,
  );
  expect(code).toBe(1);
  expect(await names(data)).toEqual(['comma', 'direct', 'gz', 'gzipped', 'trailing', 'upper']);
  const reasons = [
    'cut.torrent: not a valid torrent: unexpected end of file: the compressed data is cut short',
    'esc\\u001b[2J.torrent: not a valid torrent: it is empty',
    'loop.torrent: not a valid torrent: byte 1: not bencode',
    'missing.torrent: no such file or directory',
  ];
  for (const reason of reasons) expect(err).toContain(reason);
  expect(parseLines(readFileSync(join(data, 'dead-letters/import.jsonl'), 'utf8'))).toHaveLength(4);
});

it('block lists keep torrents out, and purge removes the stored ones', async () => {
  const data = scratch();
  const inPath = torrentFile({ name: 'plain', files: [{ length: 1, path: ['a.spam'] }] }).bytes;
  const byHash = torrentFile({ name: 'by hash', length: 1 });
  const folder = folderWith({
    '1.torrent': named('ham'),
    '2.torrent': named('Eggs'),
    '3.torrent': inPath,
    '4.torrent': byHash.bytes,
  });
  await weir('import', folder, '--set', `blocklists=${fileWith('list', 'eggs')}`, '--data', data);
  expect(await names(data)).toEqual(['by hash', 'ham', 'plain']);

  const purge = ['purge', fileWith('list', 'spam'), byHash.infohash, '--data', data];
  expect(await weir(...purge, '--dry-run')).toMatchObject({
    out: expect.stringContaining('  plain\n'),
    err: 'Would remove 2 torrents.\n',
  });
  expect(await names(data)).toHaveLength(3);
  expect(await weir(...purge)).toMatchObject({ code: 0, err: 'Removed 2 torrents.\n' });
  expect(await names(data)).toEqual(['ham']);
  expect(await rows('search', 'spam', '--files', '--data', data)).toEqual([]);
});
