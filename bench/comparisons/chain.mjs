// Five operators that do next to nothing, so that the engine's whole cost shows: as a loaded pipeline and as bare RxJS.
import assert from 'node:assert/strict';
import { bufferCount, filter, map, Subject } from 'rxjs';
import { defineOperator, defineSink, defineSource } from '../../dist/engine/component.js';
import { Run } from '../../dist/engine/run.js';
import { keepIf, transform } from '../../dist/engine/transform.js';
import { wirePlan } from '../../dist/engine/wire.js';
// Defines sightings, which would otherwise be sized by their JSON.
import '../../dist/events/index.js';
import { sideBySide } from '../support.mjs';

const SLICE = 1000;
const BATCH = 20_000;
const spec = { summary: '', options: {}, example: {} };
const step = ({ definition }) => ({ definition, options: definition.schema.parse({}) });

/** Each with Weir's helper and RxJS's operator for it. */
const CHAIN = [
  [keepIf, filter, (event) => event.id % 100 !== 0],
  [transform, map, (event) => ({ ...event, client: 'XX' })],
  [keepIf, filter, (event) => event.kind !== 'sample'],
  [transform, map, (event) => ({ ...event, port: event.port + 1 })],
  [keepIf, filter, (event) => event.infohash.length === 40],
];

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

async function inEngine(count, write) {
  const operators = CHAIN.map(([helper, , work]) =>
    step(defineOperator({ ...spec, name: 'light', create: () => helper(work) })),
  );
  const run = async (_, outlet) => {
    for (const events of slices(count)) await outlet.deliver(events, () => {});
  };
  const source = step(defineSource({ ...spec, name: 'source', gives: ['sighting'], run }));
  const sink = step(defineSink({ ...spec, name: 'sink', open: () => ({ write: async (events) => write(events) }) }));
  const engine = new Run({ dry: true });
  await engine.execute(wirePlan({ streams: [{ name: 'chain', source, from: [], operators, sinks: [sink] }] }, engine));
}

function inRxjs(count, write) {
  const input = new Subject();
  const chain = CHAIN.map(([, operator, work]) => operator(work));
  input.pipe(...chain, bufferCount(BATCH)).subscribe(write);
  for (const events of slices(count)) for (const event of events) input.next(event);
  input.complete();
}

export default async function ({ full }) {
  const count = full ? 5_000_000 : 1_000_000;
  const sums = new Set();
  const millionsPerSecond = (side) => async () => {
    let sum = 0;
    const began = performance.now();
    await side(count, (events) => events.forEach(({ id }) => (sum += id)));
    sums.add(sum);
    return count / (performance.now() - began) / 1000;
  };
  const { weir, other } = await sideBySide(5, { weir: millionsPerSecond(inEngine), other: millionsPerSecond(inRxjs) });
  assert.equal(sums.size, 1);
  return [{ what: 'million events a second, light operators', weir, beside: 'bare RxJS', other, atLeast: 0.5 }];
}
