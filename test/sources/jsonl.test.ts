import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { tap } from 'rxjs';
import { expect, it } from 'vitest';
import { withinRun } from '../../engine/run.js';
import { jsonlSource } from '../../sources/jsonl.js';
import { linesOf as splitLines } from '../../protocols/input/lines.js';
import { testRun } from '../support/engine.js';
import { hashOf, sighting, T0, torrent } from '../support/events.js';
import { scratch } from '../support/scratch.js';
import { linesOf } from '../support/servers.js';
import { fileWith, parseLines, rows, start, weir } from '../support/weir.js';

async function read(content, { name = 'in.jsonl', ...options } = {}) {
  const run = testRun();
  const events = [];
  const source = jsonlSource({ paths: [fileWith(name, content)], ...options });
  await withinRun(run, () => run.execute(source.pipe(tap((event) => events.push(event)))));
  return { events, reasons: run.letters.map(({ reason }) => reason.replace(/^\S*\//, '')), stage: run.stages[0] };
}
const json = (...objects) => objects.map((object) => JSON.stringify(object)).join('\n');
const events = [sighting(1), torrent(2, { name: '山水 \u2028 🚀' })];
const clean = linesOf(events);

it.each([
  ['as written', clean],
  ['with a byte order mark, CRLF and empty lines', `\ufeff\r\n${clean.replaceAll('\n', '\r\n  \r\n')}`],
  ['without a last newline', clean.trimEnd()],
  ['gzipped', gzipSync(clean)],
  ['in UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le')],
])('reads events %s', async (_, content) => {
  expect(await read(content)).toMatchObject({ events, reasons: [] });
});

it('reads torrent rows as other crawlers name and type their fields', async () => {
  const [hash, files] = [hashOf(1), [{ path: 'a/b', size: 7 }]];
  const added = '2026-01-01T01:00:00+01:00';
  const result = await read(
    json(
      { hash, name: 'one', size: 7, files, added },
      { hash, name: 'one', size: 7, files, added: '2026-01-01 00:00:00+00' },
      { hash, name: 'one', size: 7, files, added: '2025-12-31 18:30:00.000-0530' },
      { InfoHash: hash.toUpperCase(), Title: 'one', Size: '7', Files: [{ Path: ['a', 'b'], Length: '7' }], added },
      { info_hash: `magnet:?xt=urn:btih:${hash}`, name: 'one', size: null, files, type: 'movie', time: added },
      { infoHash: hash, name: 'one', size: 7, files, publishedAt: added, seeders: 'many' },
      { hash, name: 'one', size: 7, files, discovered_on: T0 / 1e6 },
      { hash, name: 1984, size: 7, files: null },
    ),
  );
  const expected = { type: 'torrent', time: T0, infohash: hash, name: 'one', size: 7, files };
  expect(result.events).toEqual([
    ...Array(7).fill(expected),
    { ...expected, name: '1984', files: [], time: expect.any(Number) },
  ]);
});

it('names the line and cause of each bad one, and reads the rest', async () => {
  const hash = hashOf(1);
  const bad = json(
    { hash: 'xyz', name: 'a', size: 1 },
    { hash, name: 'a', size: 'large' },
    { hash, name: 'a', added: 'soon' },
    { v: 2 },
  );
  const latin = Buffer.from(json({ hash, name: 'café', size: 1 }), 'latin1');
  const result = await read(Buffer.concat([Buffer.from(`${bad}\n{"cut\n`), latin, Buffer.from(`\n${clean}`)]));
  expect(result.events).toEqual(events);
  expect(result.reasons).toEqual([
    'in.jsonl:1: hash: expected an info-hash in hex or base32, or a magnet link (it is "xyz")',
    'in.jsonl:2: size: expected a whole number of bytes (it is "large")',
    expect.stringMatching(/^in.jsonl:3: added: expected a time/),
    'in.jsonl:4: v: written by a newer Weir',
    expect.stringMatching(/^in.jsonl:5: .*JSON/),
    expect.stringContaining('in.jsonl:6: not UTF-8'),
  ]);
});

it.each([
  ['one JSON array', '[{"a":1},\n{"a":2}]'],
  ['indented JSON', JSON.stringify({ a: 1 }, null, 2)],
  ['UTF-16 without a byte-order mark', Buffer.from(clean, 'utf16le')],
  ['unexpected end of file', gzipSync(clean).subarray(0, 20), 'in.gz'],
])('refuses a file once: %s', async (cause, content, name = undefined) => {
  expect(await read(content, { name })).toMatchObject({ events: [], reasons: [expect.stringContaining(cause)] });
});

it('gives up on a file in another format after a few lines', async () => {
  const { reasons } = await read('hash,name\n'.repeat(5000));
  expect(reasons).toHaveLength(10);
  expect(reasons.at(-1)).toContain('in.jsonl: not JSON Lines');
});

it('still stores a row whose guessed column it cannot read', async () => {
  const result = await read(json({ hash: hashOf(1), name: 'a', date: 'soon' }));
  expect(result).toMatchObject({ events: [{ name: 'a' }], reasons: [] });
});

it('refuses a row that would unfold into gigabytes, and takes the largest real ones', async () => {
  const withFiles = (count, file) => `{"hash":"${hashOf(1)}","name":"x","files":[${Array(count).fill(file)}]}\n`;
  const event = withFiles(900_000, '{}').replace('{', '{"v":1,"type":"torrent","time":"2026-01-01T00:00:00Z",');
  const real = withFiles(170_000, '{"path":["[a]","{b},"],"size":1}');
  const result = await read(withFiles(1_100_000, '{}') + event + real);
  expect(result.events.map(({ size }) => size)).toEqual([170_000]);
  expect(result.reasons).toEqual([
    expect.stringContaining('in.jsonl:1: a row may hold up to 1,000,000 objects'),
    'in.jsonl:2: file 1 needs a path, and a size in whole bytes',
  ]);
});

it('drops and counts other types', async () => {
  const result = await read(clean, { types: ['torrent'] });
  expect(result).toMatchObject({ events: [events[1]], stage: { in: 2, out: 1, dropped: 1 } });
});

it('finds the same lines however the bytes arrive, and holds none over the limit', async () => {
  const chunks = fc.array(fc.string({ unit: fc.constantFrom('a', 'b', 'c', '\n') }));
  const property = fc.asyncProperty(chunks, async (texts) => {
    const found = [];
    for await (const lines of splitLines(
      texts.map((text) => Buffer.from(text)),
      5,
    ))
      found.push(...lines);
    const expected = texts.join('').split('\n');
    if (expected.at(-1) === '') expected.pop();
    expect(found.map((line) => line?.toString())).toEqual(expected.map((line) => (line.length > 5 ? undefined : line)));
  });
  await fc.assert(property, { seed: 1 });
});

it('turns any JSON into an event or a dead letter', async () => {
  const field = fc.constantFrom('hash', 'name', 'size', 'files', 'v', 'type', 'time', 'event', 'input', 'failed_at');
  const objects = fc.sample(fc.dictionary(field, fc.oneof(fc.jsonValue(), fc.constant(hashOf(1)))), {
    seed: 1,
    numRuns: 500,
  });
  const result = await read(json(...objects));
  expect(result.events.length + result.reasons.length).toBe(500);
  expect(result.reasons.filter((reason) => /undefined is|Cannot read/.test(reason))).toEqual([]);
});

it('stores standard input, and dead letters from the file that it adds to', async () => {
  const data = scratch();
  const piped = start(['run', 'jsonl', '--set', 'paths=-', '--data', data]);
  piped.stdin.end(`${json({ hash: hashOf(1), name: 'Harbour Lights', size: 5 })}\n{"broken"\n`);
  expect(await piped.ended).toMatchObject({ code: 1, err: expect.stringContaining('standard input:2: ') });

  const letters = join(data, 'dead-letters', 'jsonl.jsonl');
  const [event] = parseLines(linesOf([torrent(2, { name: 'Harbour Nights' })]));
  const more = fileWith('more.jsonl', json({ failed_at: '', stage: 's', reason: 'r', event }));
  expect((await weir('run', 'jsonl', '--set', `paths=${letters},${more}`, '--data', data)).code).toBe(1);
  expect(parseLines(readFileSync(letters, 'utf8'))).toHaveLength(2);
  const found = await rows('search', 'harbour', '--data', data);
  expect(found.map(({ name }) => name).sort()).toEqual(['Harbour Lights', 'Harbour Nights']);
});
