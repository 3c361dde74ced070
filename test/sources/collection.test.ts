import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Session } from 'chdb';
import fc from 'fast-check';
import { tap } from 'rxjs';
import { describe, expect, it } from 'vitest';
import { withinRun } from '../../engine/run.js';
import { collection } from '../../sources/collection.js';
import { testRun } from '../support/engine.js';
import { hashOf, torrentFile } from '../support/events.js';
import { describeWith } from '../support/needs.js';
import { scratch } from '../support/scratch.js';
import { fileWith } from '../support/weir.js';

async function readPath(path, options = {}) {
  const run = testRun();
  const events = [];
  const source = collection({ paths: [path], ...options });
  await withinRun(run, () => run.execute(source.pipe(tap((event) => events.push(event)))));
  const short = (text) => text.replace(/^.*?\/dump/, 'dump');
  return { events, reasons: run.letters.map(({ reason }) => short(reason)), logged: run.logged.map(short) };
}
const read = (content, options = {}) => readPath(fileWith('dump', content), options);

// It ends in a zero byte, which a careless reading of binary hashes cuts off.
const HASH = `${'a1'.repeat(19)}00`;
const NAME = 'Heron; "Émile", 山 2018';
const QUOTED = `"${NAME.replaceAll('"', '""')}"`;
const SECONDS = Date.UTC(2018, 4, 10, 12) / 1000;
const heron = { type: 'torrent', time: SECONDS * 1e6, infohash: HASH, name: NAME, size: 7_000_000_007, files: [] };
const row = { infoHash: HASH, name: NAME, size: heron.size, publishedAt: '2018-05-10T12:00:00Z' };
const csv = `infohash,name,size_bytes,created_unix\n${HASH},${QUOTED},${heron.size},${SECONDS}\n`;

it.each([
  ['CSV', csv],
  ['typed CSV', `hash, "name", size, added\n${HASH}, ${QUOTED}, ${heron.size}, 2018-05-10 12:00`],
  ['CSV in UTF-16', Buffer.from(`\ufeff${csv}`, 'utf16le')],
  ['CSV whose quotes are not doubled', csv.replace(QUOTED, `"${NAME}"`).replaceAll(/,(?! )/g, ';')],
  ['gzipped CSV', gzipSync(csv)],
  ['CSV with old Mac line ends', csv.replaceAll('\n', '\r')],
  [
    "a spreadsheet's CSV",
    `\ufeffsep=;\r\nMy list;;;\r\n;;;\r\n"Info Hash";Title;Size (bytes);Date\r\n\r\n${HASH.toUpperCase()};${QUOTED};7.000.000.007;10.05.2018 12:00\r\n;;;\r\n`,
  ],
  ['TSV', `hash\tname\tsize\tadded\n\\x${HASH}\t${NAME}\t7,000,000,007\tThu, 10 May 2018 14:00:00 +0200\n`],
  [
    'base64 hashes',
    `#ADDED;HASH(B64);NAME;SIZE(BYTES)\n2018-May-10 12:00:00;${Buffer.from(HASH, 'hex').toString('base64')};${QUOTED};${heron.size}`,
  ],
  [
    'links that carry the name',
    `magnet,size,date\nmagnet:?xt=urn:btih:${HASH}&dn=${encodeURIComponent(NAME)},${heron.size},${SECONDS}000`,
  ],
  ['JSON Lines', `\ufeff${JSON.stringify(row)}\r\n\r\n`],
  ['JSON Lines from Python', JSON.stringify(row).replace('}', ', "seeders": NaN}')],
  ['a JSON array', `\ufeff${JSON.stringify([row], null, 2)}`],
  ['a gzipped answer of an API', gzipSync(JSON.stringify({ total: 1, results: [row] }))],
])('reads %s', async (_, content) => {
  expect(await read(content)).toEqual({ events: [heron], reasons: [], logged: [] });
});

it('reads a torrent under any name', async () => {
  const { bytes, infohash } = torrentFile({ name: 'one', length: 1 });
  expect((await read(gzipSync(bytes))).events).toMatchObject([{ infohash, files: [{ path: 'one', size: 1 }] }]);
});

it('keeps seeders and kinds of content, needs no size, and says what it left out', async () => {
  const { events, logged } = await read(
    `hash,title,cat,size,seeders,leechers,scraped_date,uploader\n${HASH},a,tv_show,,3,1,${SECONDS},heron\n${hashOf(2)},b,208,1.5 GiB,-1,,,\n`,
  );
  expect(events).toMatchObject([
    { name: 'a', content: 'tv' },
    { type: 'swarm', infohash: HASH, time: heron.time, seeders: 3, leechers: 1 },
    { name: 'b', size: 1.5 * 2 ** 30 },
  ]);
  expect(logged).toEqual([
    'dump: columns not used: uploader',
    'dump: sizes are rounded, such as: 1.5 GiB',
    'dump: the name decides the content in the categories: 208',
  ]);
});

it('dates seeders no later than they are known to be true', async () => {
  const { events } = await read(`hash,name,added,seeders\n${HASH},a,${SECONDS},3\n${HASH},a,,4\n${HASH},a,0,5`);
  expect(events.filter(({ type }) => type === 'swarm').map(({ time }) => time)).toEqual([heron.time, 0, 0]);
});

it.each([
  [
    `hash,name,date,uploaded\n${HASH},a,2001-01-01,2018-05-10 12:00`,
    /"date" and "uploaded".*--map added=/,
    { map: ['added=Uploaded'] },
  ],
  [`hash,name,date\n${HASH},a,5/10/18 12:00 PM`, /line 2: date: .*5\/10\/18.*--dates dmy/, { dates: 'mdy' }],
  [`h,name,added\n${HASH},a,${SECONDS}`, /--map hash=COLUMN. Its columns are h, name, added/, { map: ['hash=h'] }],
  [`${HASH}|a|${SECONDS}`, /Its columns are 1, 2, 3/, { map: ['infohash=1', 'name=2', 'added=3'] }],
])('asks rather than guess at %j', async (content, question, answer) => {
  expect(await read(content)).toMatchObject({ events: [], reasons: [expect.stringMatching(question)] });
  expect((await read(content, answer)).events).toEqual([{ ...heron, name: 'a', size: undefined }]);
});

it('names the line and cause of each bad row, and reads the rest', async () => {
  const lines = [
    'hash,name,size',
    `${HASH},"two\nlines",1`,
    'xyz,a,1',
    `${HASH},a,b,1`,
    `${HASH},café,1`,
    `${HASH},a,1.234`,
  ];
  const joined = [`${HASH},"open,1`, `${HASH},shut",1`];
  const { events, reasons } = await read(
    Buffer.from([...lines, ...joined, `${HASH},z,1`, `${HASH},"end`].join('\n'), 'latin1'),
  );
  expect(events.map(({ name }) => name)).toEqual(['two\nlines', 'z']);
  expect(reasons).toEqual([
    expect.stringMatching(/^dump:4: hash: expected an info-hash.*"xyz"/),
    expect.stringMatching(/^dump:5: 4 cells under 3 columns/),
    expect.stringMatching(/^dump:6: not UTF-8/),
    expect.stringMatching(/^dump:7: size: .*"1.234"/),
    expect.stringMatching(/^dump:8: a quote that is not closed/),
    'dump:11: a quote is never closed',
  ]);
});

it.each([
  ['it is empty', ''],
  ['it has no rows', 'hash,name\n'],
  ['save the sheet as', 'PK\x03\x04'],
  ['weir run magnets', `${HASH}\n`],
  ['no .torrent file, nor', '<html>404'],
  ['unexpected end of file', gzipSync(csv).subarray(0, 30)],
  ['not a database', 'SQLite format 3\0 and no more'.padEnd(200)],
  ['line 2 on: a row has over 2,000,000 cells', gzipSync(`hash,name\n${HASH},a${','.repeat(3e6)}`)],
  ["can't be read as JSON", `[${JSON.stringify(row)},\n]`],
  ["can't be read as JSON: its object does not parse", `{"results":[${JSON.stringify(row)},]}`],
  ['dump:2: name: expected up to 32,767 characters', `hash,name\n${HASH},${'a'.repeat(32_768)}`],
  ["spreadsheet's day number", `hash,name,date\n${HASH},a,43230`],
  ['thousands or a fraction', `hash;name;seeders\n${HASH};a;1.200`],
  ['it has no column "when"', csv, { map: ['added=when'] }],
])('refuses a file once: %s', async (cause, content, options = {}) => {
  expect(await read(content, options)).toMatchObject({ events: [], reasons: [expect.stringContaining(cause)] });
});

it('reads JSON Lines below a remark, and names that line', async () => {
  const result = await read(`# exported today\n${JSON.stringify(row)}\n`);
  expect(result).toMatchObject({ events: [heron], reasons: [expect.stringMatching(/^dump:1: /)] });
});

it('gives up on a file whose first rows all fail', async () => {
  const { reasons } = await read(`hash,name\n${'x,y\n'.repeat(5000)}`);
  expect(reasons.slice(100)).toEqual(['dump: stopped: its first 100 rows failed']);
});

it('reads back any names that were written as CSV', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'a"\', ;\t\n\ré山🚀\\'), minLength: 1 });
  const names = fc.sample(text, { seed: 1, numRuns: 2000 });
  const lines = names.map((name) => `"${name.replaceAll('"', '""')}",${HASH}`);
  expect((await read(['name,hash', ...lines].join('\r\n'))).events.map(({ name }) => name)).toEqual(names);
});

describe('Parquet', () => {
  it('is read with its binary hashes, times and lists', async () => {
    const path = join(scratch(), 'dump');
    const session = new Session(scratch());
    session.query(`SELECT toFixedString(unhex('${HASH}'), 20) AS info_hash, '${NAME}' AS \`Name\`, NULL::Nullable(UInt64) AS size,
      toDateTime64(${SECONDS}, 3, 'Asia/Tokyo') AS created_at, 1 AS \`odd one\`,
      [('a/b', ${heron.size})]::Array(Tuple(path String, size UInt64)) AS files INTO OUTFILE '${path}' FORMAT Parquet`);
    session.close();
    expect(await readPath(fileWith('dump*{1}', readFileSync(path)))).toEqual({
      events: [{ ...heron, files: [{ path: 'a/b', size: heron.size }] }],
      reasons: [],
      logged: ['dump*{1}: columns not used: odd one'],
    });
  });
});

describeWith(spawnSync('python3', ['-c', 'import sqlite3']).status === 0, 'install python3')('SQLite', () => {
  function database(script) {
    const path = join(scratch(), 'dump');
    execFileSync('python3', [
      '-c',
      'import sqlite3,sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])',
      path,
      script,
    ]);
    return path;
  }

  it("reads magnetico's torrents with their files", async () => {
    const path = database(`PRAGMA journal_mode = WAL;
      CREATE TABLE torrents (id INTEGER PRIMARY KEY, info_hash BLOB UNIQUE, name TEXT, total_size INTEGER, discovered_on INTEGER,
        updated_on INTEGER, n_seeders INTEGER, n_leechers INTEGER, modified_on INTEGER);
      CREATE TABLE Files (id INTEGER PRIMARY KEY, Torrent_ID INTEGER, size INTEGER, Path TEXT, is_readme INTEGER);
      CREATE VIRTUAL TABLE torrents_idx USING fts5(name, content='torrents');
      INSERT INTO torrents VALUES (1, x'${HASH}', '${NAME}', ${heron.size}, ${SECONDS}, ${SECONDS + 1}, 4, 2, 0),
        (2, x'${hashOf(2)}', CAST(x'61ff' AS TEXT), 1, 0, NULL, NULL, NULL, 0);
      INSERT INTO files VALUES (1, 1, 7000000000, 'z.mkv', 0), (2, 9, 1, 'of no torrent', 0), (3, 1, 7, 'a.nfo', 1)`);
    const files = [
      { path: 'z.mkv', size: 7e9 },
      { path: 'a.nfo', size: 7 },
    ];
    expect(await readPath(path)).toEqual({
      events: [
        { ...heron, files },
        { type: 'swarm', time: heron.time + 1e6, infohash: HASH, seeders: 4, leechers: 2 },
        { ...heron, infohash: hashOf(2), name: 'a\ufffd', size: 1, time: expect.any(Number) },
      ],
      reasons: [],
      logged: ['dump: columns not used: modified_on, files.is_readme'],
    });
  });

  it('asks which of two tables, and reads text in a column of numbers', async () => {
    const path = database(`CREATE TABLE old (hash, title); CREATE TABLE "it's" (hash TEXT, title TEXT, size INTEGER);
      CREATE TABLE files (torrent, path); INSERT INTO "it's" VALUES ('${HASH}', 'a', '2 KiB'), ('x', 'b', 1)`);
    expect((await readPath(path)).reasons).toEqual([expect.stringMatching(/--table NAME: it's, old/)]);
    expect(await readPath(path, { table: "it's" })).toMatchObject({
      events: [{ name: 'a', size: 2048 }],
      reasons: [expect.stringMatching(/^dump, row 2: hash: /)],
      logged: expect.arrayContaining(['dump: columns not used: files.torrent, files.path']),
    });
  });
});
