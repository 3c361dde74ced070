import { utimesSync, writeFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { block } from '../../operators/block.js';
import { drive } from '../support/engine.js';
import { hashOf, sighting, torrent } from '../support/events.js';
import { scratch } from '../support/scratch.js';
import { fileWith } from '../support/weir.js';

const LIST = `\ufeff# unwanted\r\n\r\nCat\r\ntwo words # a remark\r\nc++\r\n山水\r\n/s\\d\\de99/\r\n${hashOf(7).toUpperCase()}\r\n`;

it.each([
  ...['The.CAT.2020', 'ｃａｔ', '[cat]', 'two_words', 'Learn C++', '纪录山水之间', 'showS01E99', '中cat'].map(
    (name) => [name, 0],
  ),
  ...['concatenate', 'cats', 'two', 'two long words', 'Learn C', '山和水', 'S01E98', 'unwanted', 'remark'].map(
    (name) => [name, 1],
  ),
])('lets "%s" pass %d times, as a name or a path', (name, passed) => {
  const operator = drive(block({ lists: [fileWith('list', LIST)] }));
  operator.emit(torrent(1, { name }), torrent(2, { files: [{ path: `a/${name}`, size: 1 }] }));
  expect(operator.out).toHaveLength(2 * passed);
});

it("drops a blocked torrent's sightings, by both hashes and in later runs, while its rule stands", () => {
  const [list, data] = [fileWith('list', LIST), scratch()];
  const passing = (...first) => {
    const operator = drive(block({ lists: [list] }), { data });
    operator.emit(...first, ...[1, 2, 3, 7, 8].map((n) => sighting(n)));
    return operator.out.map(({ id }) => id);
  };
  const hybrid = (n, name) => torrent(n, { name, infohash_v2: hashOf(n + 1).padEnd(64, '0') });
  expect(passing(hybrid(1, 'cat'), hybrid(7, 'listed by hash'))).toEqual([3]);
  writeFileSync(list, `${LIST}dog\n`);
  expect(passing()).toEqual([3]);
  writeFileSync(list, 'dog\n');
  expect(passing()).toEqual([1, 2, 3, 7, 8]);
});

it.each([
  [`ok\n${hashOf(1).slice(1)}`, /list:2:1: not a valid hash/],
  ['/(/', /list:1:1: not a valid pattern/],
  ['/open', /list:1:1: a pattern ends with/],
  [Buffer.from('cat', 'utf16le'), /list: it is not UTF-8/],
  [Buffer.from('café', 'latin1'), /list: it is not UTF-8/],
])('refuses the list %j', (content, message) => {
  expect(() => block({ lists: [fileWith('list', content)] })).toThrow(message);
});

it('reads a list again when it changes, and keeps its rules while it is broken', async () => {
  const list = fileWith('list', 'cat');
  const operator = drive(block({ lists: [list] }));
  async function passingWith(content) {
    writeFileSync(list, content);
    utimesSync(list, 1, 1);
    await operator.advance(1000);
    operator.emit(...['cat', 'dog'].map((name, n) => torrent(n, { name })));
    return operator.out.splice(0).map(({ name }) => name);
  }
  const alert = operator.stage.alerts.get('block_list');
  expect(await passingWith('dog # now')).toEqual(['cat']);
  expect(await passingWith('/(')).toEqual(['cat']);
  expect(alert().problem).toMatch(/list:1:1: a pattern ends/);
  expect(await passingWith('')).toEqual(['cat', 'dog']);
  expect(alert()).toBeUndefined();
});

it.each([
  ['Heron.2018.1080p.mkv.exe', 0],
  ['Heron/Heron.MP4      .SCR', 0],
  ['Harbour.Lights.S01E02.lnk', 0],
  ['Heron 2018 1080p WEB-DL.zipx', 0],
  ['Heron \u202evkm.exe', 0],
  ['Heron.2018.1080p.BluRay/DO_NOT_MIRROR.exe', 1],
  ['MKV Tools/mkvmerge.exe', 1],
  ['Aquarium 1080p.scr', 1],
  ['Heron.2018.1080p.mkv', 1],
])('builtin:fakes lets "%s" pass %d times', (path, passed) => {
  const operator = drive(block({ lists: ['builtin:fakes'] }));
  operator.emit(torrent(1, { files: [{ path, size: 1 }] }));
  expect(operator.out).toHaveLength(passed);
});

it('builtin:adult goes by the name, or by what a dump stated', () => {
  const operator = drive(block({ lists: ['builtin:adult'] }));
  const names = ['Studio.24.01.02.Name.XXX.1080p.MP4', 'Sussex and Essex'];
  operator.emit(...names.map((name, n) => torrent(n, { name })), torrent(2, { content: 'adult' }));
  expect(operator.out.map(({ name }) => name)).toEqual(['Sussex and Essex']);
});
