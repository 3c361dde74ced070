// filter, map and aggregate beside hand-written JavaScript: from file to file as whole programs, and then alone, with
// events from memory and the JavaScript as a plug-in. Last, the table sink beside a bare loop of inserts.
import assert from 'node:assert/strict';
import { hash } from 'node:crypto';
import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { filter, map, Observable } from 'rxjs';
import * as weir from '../../dist/index.js';
import { selectRows } from '../../dist/store/connection/connection.js';
import { openStore } from '../../dist/store/open.js';
import { prepareOwnTable, storedName } from '../../dist/store/schema/own-tables.js';
import { JOBS } from '../rows/jobs.mjs';
import { root, scratch, seeded, sideBySide, start, startWeir } from '../support.mjs';

const SLICE = 1000;
const BATCH = 20_000;
const T0 = Date.UTC(2026, 2, 1) * 1000;
const OPERATORS = { filter: weir.filterEvents, map: weir.mapFields, aggregate: weir.aggregate };
const spec = { summary: '', options: {}, example: {} };
const quiet = { info() {}, warn() {} };
const hashes = Array.from({ length: 50_000 }, (_, n) => hash('sha1', `${n}`));
const peers = hashes.map((one) => one.slice(0, 16));

/** A thousand a second, most of them for a few hashes. */
function sightings(count) {
  const random = seeded(1);
  const pick = (list, skew = 1) => list[Math.floor(random() ** skew * list.length)];
  return Array.from({ length: count }, (_, id) => ({
    type: 'sighting',
    time: T0 + id * 1000,
    id,
    kind: pick(['announce', 'announce', 'get_peers']),
    infohash: pick(hashes, 6),
    client: pick(['LT', 'UT', 'TR']),
    peer: pick(peers),
  }));
}

function sourceOf(events) {
  const run = async (_, outlet) => {
    for (let at = 0; at < events.length; at += SLICE) await outlet.deliver(events.slice(at, at + SLICE));
  };
  return weir.defineSource({ ...spec, name: 'memory', gives: ['sighting', 'row'], run })();
}

/** Each side gives its seconds and its answer, and all answers must agree. */
async function compare(rounds, count, sides) {
  const answers = new Set();
  const thousandsPerSecond = (side) => async () => {
    const { seconds, answer } = await side();
    answers.add(answer);
    return count / seconds / 1000;
  };
  const result = await sideBySide(rounds, {
    weir: thousandsPerSecond(sides.weir),
    other: thousandsPerSecond(sides.other),
  });
  assert.equal(answers.size, 1);
  return result;
}

async function secondsOf(work) {
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

async function fromFileToFile(job, input, count, rounds) {
  const folder = scratch();
  const [pipeline, output] = [join(folder, 'job.yaml'), join(folder, 'out.jsonl')];
  const stream = {
    source: { jsonl: { paths: [input], types: ['sighting'] } },
    operators: [{ [job]: JOBS[job].options }],
    sinks: [{ jsonl: { path: output } }],
  };
  writeFileSync(pipeline, JSON.stringify({ streams: { stream } }));
  const side = (launch) => async () => {
    const { seconds } = await launch().ended;
    const answer = hash('sha1', readFileSync(output));
    rmSync(output);
    return { seconds, answer };
  };
  return compare(rounds, count, {
    weir: side(() => startWeir(['run', pipeline, '--data', join(folder, 'data')])),
    other: side(() => start(process.execPath, [join(root, 'bench/rows/script.mjs'), job, input, output])),
  });
}

function byHand(job) {
  const minuteOf = ({ time }) => Math.floor(time / 60e6);
  if (job === 'aggregate') {
    return (input) =>
      new Observable((subscriber) => {
        const emit = (fields) => subscriber.next({ type: 'row', time: T0, key: fields.infohash, fields });
        const { next, end } = JOBS[job].byHand(emit, minuteOf);
        return input.subscribe({ next, complete: () => (end(), subscriber.complete()) });
      });
  }
  const { next } = JOBS[job].byHand((event) => event);
  return job === 'filter' ? filter(next) : map(next);
}

function alone(job, events, rounds) {
  const create = () => weir.withHolds(byHand(job));
  const side = (operator) => async () => {
    let answer = 0;
    const write = async (batch) => batch.forEach((one) => (answer += one.fields?.peers ?? one.weight ?? one.id));
    const sink = weir.defineSink({ ...spec, name: 'sum', open: () => ({ write }) });
    const pipeline = sourceOf(events).pipe(operator, sink());
    return { seconds: await secondsOf(() => weir.runPipeline(pipeline, { data: scratch(), log: quiet })), answer };
  };
  return compare(rounds, events.length, {
    weir: side(OPERATORS[job](JOBS[job].options)),
    other: side(weir.defineOperator({ ...spec, name: 'by-hand', create })()),
  });
}

async function intoTable(events, rounds) {
  const data = scratch();
  // Each side opens the store itself. Otherwise the pipeline alone would reach it through a socket.
  const withStore = async (use) => {
    const store = await openStore({ data });
    return use(store).finally(() => store.close());
  };
  await withStore(async () => {});
  const key = ['time', 'infohash'];
  const columns = { time: 'DateTime', infohash: 'String', announces: 'UInt32', peers: 'UInt32', per_peer: 'Float64' };
  const rows = events.map(({ id }) => {
    const time = T0 + Math.floor(id / hashes.length) * 60e6;
    const [infohash, announces, peers] = [hashes[id % hashes.length], 1 + (id % 97), 1 + (id % 7)];
    const fields = {
      time: new Date(time / 1000).toISOString(),
      infohash,
      announces,
      peers,
      per_peer: announces / peers,
    };
    return { type: 'row', time, key: infohash, fields };
  });
  let tables = 0;
  const side = (fill) => async () => {
    const table = `rows_${tables++}`;
    const seconds = await secondsOf(() => fill(table));
    return withStore(async (store) => {
      const [{ answer }] = await selectRows(store, {
        sql: `SELECT toString(sum(cityHash64(*))) AS answer FROM ${table}`,
      });
      await store.execute({ sql: `DROP TABLE ${storedName(table)} SYNC` });
      return { seconds, answer };
    });
  };
  const bareLoop = (name) =>
    withStore(async (store) => {
      await prepareOwnTable(store, { name, key, columns });
      for (let at = 0; at < rows.length; at += BATCH) {
        const lines = rows.slice(at, at + BATCH).map(({ fields }) => JSON.stringify(Object.values(fields)));
        await store.insert(storedName(name), Object.keys(columns), Buffer.from(lines.join('\n')));
      }
    });
  const sink = (table) =>
    weir.runPipeline(sourceOf(rows).pipe(weir.clickhouse({ table, key, columns })), { data, log: quiet });
  return compare(rounds, rows.length, { weir: side(sink), other: side(bareLoop) });
}

export default async function ({ full }) {
  const [events, rounds] = [sightings(full ? 2_000_000 : 500_000), full ? 3 : 1];
  const input = join(scratch(), 'in.jsonl');
  for (let at = 0; at < events.length; at += BATCH) {
    const lines = events.slice(at, at + BATCH).map((event) => `${JSON.stringify(weir.toJson(event))}\n`);
    appendFileSync(input, lines.join(''));
  }
  const rows = [];
  const add = (what, beside, atLeast, result) =>
    rows.push({ what: `thousand a second, ${what}`, beside, atLeast, ...result });
  for (const job in JOBS)
    add(`${job}, file to file`, 'a script', 0.5, await fromFileToFile(job, input, events.length, rounds));
  for (const job in JOBS) add(`${job} alone`, 'a plug-in', 0.5, await alone(job, events, 3));
  add('rows into a table, embedded', 'bare inserts', 0.8, await intoTable(events, 3));
  return rows;
}
