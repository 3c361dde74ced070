import { hash } from 'node:crypto';
import bencode from 'bencode';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { FormatError } from '../../protocols/format-error.js';
import { dhtHashes, parseInfo, parseTorrentFile } from '../../protocols/torrent.js';
import { torrentFile } from '../support/events.js';

const gbk = Buffer.from('d6d0cec4', 'hex');
const parse = (...args) => parseTorrentFile(torrentFile(...args).bytes);
const leaf = (length) => ({ '': { length } });
const v2 = { name: 'n', 'meta version': 2, 'file tree': { a: leaf(1), d: { b: leaf(2), empty: leaf(0) } } };

it('prefers .utf-8 keys, then the declared encoding, then keeps the raw name', () => {
  const files = [
    { length: 1, path: [gbk], 'path.utf-8': ['书', 'a'] },
    { length: 2, path: [gbk] },
  ];
  expect(parse({ name: gbk, 'name.utf-8': '书', files }, { encoding: 'GBK', comment: gbk })).toMatchObject({
    name: '书',
    comment: '中文',
    files: [{ path: '书/a' }, { path: '中文' }],
  });
  expect(parse({ name: Buffer.from([0x80]), length: 1 }, { encoding: 'windows-1252' }).name).toBe('€');
  for (const encoding of [undefined, 'no such thing', 'hex', 'base64']) {
    expect(parse({ name: Buffer.from([0x61, 0xcc]), length: 1 }, { encoding })).toMatchObject({
      name: 'a\ufffd',
      raw_name: '61cc',
    });
  }
});

it.each(['', '\0', '../..', '_____padding_file_0'])('keeps a torrent named %j', (name) => {
  expect(parse({ name, length: 3 })).toMatchObject({ name, size: 3, files: [{ path: name, size: 3 }] });
});

it('leaves padding out', () => {
  const files = [
    { length: 4, path: ['a'] },
    { length: 9, path: ['d', '_____padding_file_0_'] },
    { attr: 'hp', length: 7 },
  ];
  expect(parse({ name: 'n', files })).toMatchObject({ size: 4, files: [{ path: 'a', size: 4 }] });
});

it('hashes the original bytes', () => {
  const unsorted = Buffer.from('d4:name1:n6:lengthi01ee');
  expect(parseInfo(unsorted).infohash).toBe(hash('sha1', unsorted));
});

it('knows a v2 torrent by its SHA-256, and a hybrid by both hashes', () => {
  const [only, hybrid] = [v2, { ...v2, files: [{ length: 1, path: ['a'] }] }].map((fields) => torrentFile(fields).info);
  expect(parseInfo(only).files.map(({ path }) => path)).toEqual(['a', 'd/b', 'd/empty']);
  expect(dhtHashes(parseInfo(only))).toEqual([hash('sha256', only).slice(0, 40)]);
  expect(dhtHashes(parseInfo(hybrid))).toEqual([hash('sha1', hybrid), hash('sha256', hybrid).slice(0, 40)]);
});

it('refuses what is no torrent, and a tree that unfolds without measure', () => {
  expect(() => parseTorrentFile(Buffer.from('de'))).toThrow('no "info" dictionary');
  expect(() => parse({ name: 'n', length: -1 })).toThrow('no valid length');
  const files = Object.fromEntries(Array.from({ length: 100 }, (_, n) => [n, leaf(1)]));
  const bomb = bencode.encode({ ...v2, 'file tree': { ['d'.repeat(1e6)]: files } });
  expect(() => parseInfo(Buffer.from(bomb))).toThrow('its paths add up to more than');
});

it('gives a torrent or a FormatError for any damage', () => {
  const { bytes } = torrentFile({ ...v2, files: [{ length: 1, path: ['a'] }] }, { comment: 'c' });
  const property = fc.property(fc.nat(bytes.length - 1), fc.constantFrom(...'-:0e9dli1'), (at, character) => {
    const damaged = Buffer.from(bytes);
    damaged.write(character, at);
    try {
      expect(parseTorrentFile(damaged).infohash).toHaveLength(40);
    } catch (error) {
      expect(error).toBeInstanceOf(FormatError);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

it.each([
  [['', 'a'], 'a'],
  [['d', '', 'a', ''], 'd/a'],
  [['.', 'd', '.', '.a'], 'd/.a'],
])('leaves what names no folder out of the path %j', (path, expected) => {
  expect(parse({ name: 'n', files: [{ length: 1, path }] }).files).toEqual([{ path: expected, size: 1 }]);
});
