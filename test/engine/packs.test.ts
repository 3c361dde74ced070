import { setImmediate } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { RejectedError, WeirError } from '../../base/errors.js';
import { defineSink } from '../../index.js';
import { drive } from '../support/engine.js';
import { numbered, spec } from '../support/flow.js';

const rows = (...numbers) => numbers.map((n) => numbered(n));
const numbersOf = (events) => events.map(({ fields }) => fields.n);
const evenNumbers = (numbers = []) => ({
  numbers,
  add: ({ fields }) => (fields.n % 2 === 0 ? (numbers.push(fields.n), 1) : 0),
  unpack: () => rows(...numbers),
});

async function sinkWith(writer, options) {
  const driven = drive(defineSink({ ...spec, name: 'sink', open: () => writer })(options));
  await setImmediate();
  return driven;
}

describe('a sink with packs', () => {
  it('is given the pack and the rest, and only then lets the source commit', async () => {
    const writes = [];
    const write = async (events, pack) => void writes.push([numbersOf(events), pack.numbers]);
    const sink = await sinkWith({ packForBatch: () => evenNumbers(), write });
    const delivery = sink.deliver(...rows(1, 2, 3, 4));
    expect([delivery.settled, sink.stage.queued]).toEqual([false, 4]);
    await sink.advance(1000);
    expect(writes).toEqual([
      [
        [1, 3],
        [2, 4],
      ],
    ]);
    expect([delivery.settled, sink.stage.queued, sink.stage.out]).toEqual([true, 0, 4]);
  });

  it('has the event at fault found among packed ones', async () => {
    const written = [];
    const write = async (events, pack) => {
      const numbers = [...(pack?.numbers ?? []), ...numbersOf(events)];
      if (numbers.includes(4)) throw new RejectedError('no fours');
      written.push(...numbers);
    };
    const sink = await sinkWith({ packForBatch: () => evenNumbers(), write });
    sink.deliver(...rows(1, 2, 3, 4, 6));
    await sink.advance(1000);
    expect(written.sort()).toEqual([1, 2, 3, 6]);
    expect(sink.run.letters).toMatchObject([{ reason: 'no fours', subject: numbered(4) }]);
  });

  it('has packed events set aside when it fails for good', async () => {
    const sink = await sinkWith({
      packForBatch: () => evenNumbers(),
      write: () => Promise.reject(new WeirError('gone')),
    });
    const delivery = sink.deliver(...rows(1, 2));
    await sink.advance(1000);
    sink.input.complete();
    await expect.poll(() => numbersOf(sink.run.letters.map(({ subject }) => subject)).sort()).toEqual([1, 2]);
    expect(delivery.settled).toBe(false);
  });

  it('gets a pack back only once it is written', async () => {
    const [spent, finishers] = [[], []];
    const packForBatch = (old) => (spent.push(old?.numbers), evenNumbers());
    const sink = await sinkWith(
      { packForBatch, write: () => new Promise((done) => finishers.push(done)) },
      { batch_rows: 1 },
    );
    sink.deliver(...rows(2, 4));
    await setImmediate();
    finishers[0]();
    await setImmediate();
    sink.deliver(...rows(6, 8));
    expect(spent).toEqual([undefined, undefined, [2], undefined]);
    await expect.poll(() => (finishers.at(-1)(), sink.stage.out), { interval: 1 }).toBe(4);
  });
});

it('writes early where writes are cheap, and lets the next batch grow meanwhile', async () => {
  const [sizes, finishers] = [[], []];
  const write = (events) => new Promise((done) => (sizes.push(events.length), finishers.push(done)));
  const sink = await sinkWith({ earlyRows: 2, write });
  sink.deliver(...rows(1, 2));
  await setImmediate();
  sink.deliver(...rows(3, 4, 5));
  await expect.poll(() => (finishers.at(-1)(), sink.stage.out), { interval: 1 }).toBe(5);
  expect(sizes).toEqual([2, 3]);
});

it('writes no earlier than a batch size that was asked for', async () => {
  const sizes = [];
  const sink = await sinkWith(
    { earlyRows: 2, write: async ({ length }) => void sizes.push(length) },
    { batch_rows: 3 },
  );
  for (const n of [1, 2, 3]) {
    sink.deliver(numbered(n));
    await setImmediate();
  }
  expect(sizes).toEqual([3]);
});
