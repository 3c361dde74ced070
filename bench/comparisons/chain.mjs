// Five operators between a source and a sink, as a loaded pipeline and as bare RxJS. The light chain does next to
// nothing, so it shows the engine's whole cost; the shipped one does a real pipeline's work.
import assert from 'node:assert/strict';
import { bufferCount, filter, map, Subject } from 'rxjs';
import { defineOperator, defineSink, defineSource } from '../../dist/engine/component.js';
import { Run } from '../../dist/engine/run.js';
import { wirePlan } from '../../dist/engine/wire.js';
import { dedupe } from '../../dist/operators/dedupe.js';
import { filterEvents } from '../../dist/operators/filter.js';
import { rateLimit } from '../../dist/operators/rate-limit.js';
import { sideBySide } from '../support.mjs';

const SLICE = 1000;
const BATCH = 20_000;
const spec = { summary: '', options: {}, example: {} };
const step = ({ definition }, options = {}) => ({ definition, options: definition.schema.parse(options) });
const light = (create) => step(defineOperator({ ...spec, name: 'light', create }));

const CHAINS = {
  light: [
    light(() => filter((event) => event.id % 100 !== 0)),
    light(() => map((event) => ({ ...event, client: 'XX' }))),
    light(() => filter((event) => event.kind !== 'sample')),
    light(() => map((event) => ({ ...event, port: event.port + 1 }))),
    light(() => filter((event) => event.infohash.length === 40)),
  ],
  shipped: [
    step(filterEvents, { drop: [{ kind: 'sample' }] }),
    step(dedupe, { by: ['infohash', 'kind'], window: '1s' }),
    step(rateLimit, { rate: '5000/s', by: ['client'], mode: 'drop' }),
    step(filterEvents, { keep: [{ port: { min: 1024 } }] }),
    step(dedupe, { by: ['peer'], window: '1ms' }),
  ],
};

const hashes = Array.from({ length: 50_000 }, (_, n) => n.toString(16).padStart(40, '0'));

function* slices(count) {
  for (let start = 0; start < count; start += SLICE) {
    yield Array.from({ length: SLICE }, (_, offset) => {
      const id = start + offset;
      const [infohash, kind] = [hashes[id % hashes.length], id % 50 ? 'get_peers' : 'sample'];
      return {
        type: 'sighting',
        time: id * 100,
        id,
        kind,
        infohash,
        client: id % 2 ? 'LT' : 'TR',
        peer: infohash,
        port: 6881,
      };
    });
  }
}

async function inEngine(operators, count, write) {
  const run = async (_, outlet) => {
    for (const events of slices(count)) await outlet.deliver(events, () => {});
  };
  const source = step(defineSource({ ...spec, name: 'source', gives: ['sighting'], run }));
  const sink = step(defineSink({ ...spec, name: 'sink', open: () => ({ write: async (events) => write(events) }) }));
  const engine = new Run({ dry: true });
  await engine.execute(wirePlan({ streams: [{ name: 'chain', source, from: [], operators, sinks: [sink] }] }, engine));
}

function inRxjs(operators, count, write) {
  const stage = { drop() {}, gauges: new Map() };
  const input = new Subject();
  const chain = operators.map(({ definition, options }) => definition.create(options, stage));
  input.pipe(...chain, bufferCount(BATCH)).subscribe(write);
  for (const events of slices(count)) for (const event of events) input.next(event);
  input.complete();
}

export default async function ({ full }) {
  const rows = [];
  for (const [name, operators] of Object.entries(CHAINS)) {
    const count = (full ? 5_000_000 : 1_000_000) / (name === 'light' ? 1 : 5);
    const sums = new Set();
    const millionsPerSecond = (side) => async () => {
      let sum = 0;
      const began = performance.now();
      await side(operators, count, (events) => events.forEach(({ id }) => (sum += id)));
      sums.add(sum);
      return count / (performance.now() - began) / 1000;
    };
    const { weir, other } = await sideBySide(5, {
      weir: millionsPerSecond(inEngine),
      other: millionsPerSecond(inRxjs),
    });
    assert.equal(sums.size, 1);
    rows.push({ what: `million events a second, ${name} operators`, weir, beside: 'bare RxJS', other, atLeast: 0.5 });
  }
  return rows;
}
