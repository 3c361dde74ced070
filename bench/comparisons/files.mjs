// Sightings from a JSON Lines file to each format of the jsonl sink, and to a plain file with a tap attached. Each side
// is a whole run, measured in CPU time with that of the process that makes Parquet.
import assert from 'node:assert/strict';
import { hash } from 'node:crypto';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { bin, scratch, seeded, sideBySide, sql, start, startWeir } from '../support.mjs';

function sightings(count) {
  const random = seeded(1);
  const pick = (skew) => hash('sha1', String(Math.floor(random() ** skew * 50_000)));
  const lines = Array.from({ length: count }, (_, id) => {
    const time = new Date(Date.UTC(2026, 2, 1) + id).toISOString();
    const fields = { id, kind: 'announce', infohash: pick(6), client: 'LT', peer: pick(1).slice(0, 16) };
    return `${JSON.stringify({ v: 1, type: 'sighting', time, ...fields })}\n`;
  });
  return Buffer.from(lines.join(''));
}

async function write(input, name, isTapped) {
  const cwd = scratch();
  const stream = `{ source: { jsonl: { paths: ['-'], types: [sighting] } }, sinks: [jsonl: { path: ${name} }] }`;
  writeFileSync(join(cwd, 'job.yaml'), `streams: { all: ${stream} }`);
  const run = start('bash', ['-c', 'TIMEFORMAT="%U %S"; time "$@"', '-', process.execPath, bin, 'run', 'job.yaml'], {
    cwd,
  });
  while (isTapped && !existsSync(join(cwd, name))) await setTimeout(20);
  const tap = isTapped ? startWeir(['tap', 'job', '--rate', '1000/s'], { cwd }) : undefined;
  while (tap && !tap.output.err) await setTimeout(20);
  run.stdin.end(input);
  const [user, system] = (await run.ended).err.trim().split(/\s/).slice(-2).map(Number);
  if (tap) assert.ok((await tap.ended).out.split('\n').length > 1000);
  return { seconds: user + system, path: join(cwd, name) };
}

async function rowsIn(path) {
  if (path.endsWith('.parquet')) {
    const [{ rows }] = await sql(`SELECT count() AS rows FROM file('${path}')`, '--data', scratch());
    return rows;
  }
  const bytes = readFileSync(path);
  return String(path.endsWith('.gz') ? gunzipSync(bytes) : bytes).split('\n').length - 1;
}

export default async function compare({ full }) {
  const count = full ? 1_000_000 : 200_000;
  const input = sightings(count);
  const sizes = {};
  const side = (name, isTapped) => async () => {
    const { seconds, path } = await write(input, name, isTapped);
    if (!sizes[name]) assert.equal(await rowsIn(path), count);
    sizes[name] = statSync(path).size / count;
    return count / seconds / 1000;
  };
  const { plain, ...others } = await sideBySide(3, {
    plain: side('a.jsonl'),
    gzip: side('a.jsonl.gz'),
    Parquet: side('a.parquet'),
    'tapped at 1000/s': side('a.jsonl', true),
  });
  const beside = 'a plain file';
  return [
    ...Object.entries(others).map(([name, weir]) => ({
      what: `${name}, thousands of sightings a CPU second`,
      weir,
      beside,
      other: plain,
    })),
    ...['a.jsonl.gz', 'a.parquet'].map((name) => ({
      what: `${name}, bytes a sighting`,
      weir: sizes[name],
      beside,
      other: sizes['a.jsonl'],
    })),
  ];
}
