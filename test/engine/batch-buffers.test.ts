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
  toEvents: () => rows(...numbers),
});

async function sinkWith(writer, options) {
  const driven = drive(defineSink({ ...spec, name: 'sink', open: () => writer })(options));
  await setImmediate();
  return driven;
}

describe('a sink with buffers', () => {
  it('is given the buffer and the rest, and only then lets the source commit', async () => {
    const writes = [];
    const write = async (events, buffer) => void writes.push([numbersOf(events), buffer.numbers]);
    const sink = await sinkWith({ createBuffer: () => evenNumbers(), write });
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

  it('has the event at fault found among buffered ones', async () => {
    const written = [];
    const write = async (events, buffer) => {
      const numbers = [...(buffer?.numbers ?? []), ...numbersOf(events)];
      if (numbers.includes(4)) throw new RejectedError('no fours');
      written.push(...numbers);
    };
    const sink = await sinkWith({ createBuffer: () => evenNumbers(), write });
    sink.deliver(...rows(1, 2, 3, 4, 6));
    await sink.advance(1000);
    expect(written.sort()).toEqual([1, 2, 3, 6]);
    expect(sink.run.letters).toMatchObject([{ reason: 'no fours', subject: numbered(4) }]);
  });

  it('has buffered events set aside when it fails for good', async () => {
    const sink = await sinkWith({
      createBuffer: () => evenNumbers(),
      write: () => Promise.reject(new WeirError('gone')),
    });
    const delivery = sink.deliver(...rows(1, 2));
    await sink.advance(1000);
    sink.input.complete();
    await expect.poll(() => numbersOf(sink.run.letters.map(({ subject }) => subject)).sort()).toEqual([1, 2]);
    expect(delivery.settled).toBe(false);
  });

  it('gets a buffer back only once it is written', async () => {
    const [spent, finishers] = [[], []];
    const createBuffer = (old) => (spent.push(old?.numbers), evenNumbers());
    const sink = await sinkWith(
      { createBuffer, write: () => new Promise((done) => finishers.push(done)) },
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
