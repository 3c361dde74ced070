import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { delay, from, identity, pipe } from 'rxjs';
import { describe, expect, it } from 'vitest';
import { aggregate, defineSink, defineSource, fanOut, mapAsync, openPosition, runPipeline } from '../../index.js';
import { sighting, T0 } from '../support/events.js';
import { spec } from '../support/flow.js';
import { scratch } from '../support/scratch.js';

const range = (count, first = 0) => Array.from({ length: count }, (_, n) => first + n);
const HOUR = 3600e6;
const row = (n, hours = 0) => ({ type: 'row', time: T0 + hours * HOUR + n, key: '', fields: { n } });
const DAILY = { every: '1d', count: 'count', uniq: { distinct: 'n' }, avg: { mean: 'n' } };
const sourceOf = (run) => defineSource({ ...spec, name: 'input', gives: ['row'], run: (_, ...rest) => run(...rest) })();
const sinkOf = (name, write) => defineSink({ ...spec, name, open: () => ({ write }) })({ batch_time: '1ms' });
const checkpointIn = (data) => join(data, 'positions/pipeline.checkpoint');

/** One data folder, and a table that keeps the last row for each time. */
function user(data = scratch(), table = new Map()) {
  const logged = [];
  const write = async (rows) => rows.forEach(({ time, fields }) => table.set((time - T0) / HOUR, fields));
  async function run(produce, steps = [aggregate(DAILY)]) {
    const stop = new AbortController();
    const source = sourceOf((outlet, stage) => produce(outlet, stage, () => stop.abort()));
    const sink = sinkOf('table', write);
    const pipeline = typeof steps === 'function' ? source.pipe(steps(sink)) : source.pipe(...steps, sink);
    return runPipeline(pipeline, { data, signal: stop.signal, log: { info() {}, warn: (line) => logged.push(line) } });
  }
  const counts = () => Object.fromEntries([...table].map(([hour, { count }]) => [hour, count]));
  return { data, table, logged, run, counts };
}

const live = (events) => async (outlet, _, stop) => {
  for (const event of events) outlet.emit(event);
  stop();
};

/** A source that has only the events after its position, as a feed has. */
const polled = (events, afterEach) => async (outlet, stage, stop) => {
  const position = await openPosition(stage);
  for (let next = position.value ?? 0; next < events.length && !outlet.signal.aborted; next++) {
    await outlet.deliver([events[next]], () => position.save(next + 1));
    await afterEach?.(next, stop);
  }
  await outlet.settled();
};

describe('live windows', () => {
  it('go on after a stop, and after a run without events', async () => {
    const { run, table } = user();
    for (const numbers of [range(10), [], range(3, 9)]) await run(live(numbers.map((n) => row(n))));
    expect(table.get(0)).toMatchObject({ count: 13, distinct: 12, mean: 75 / 13 });
  });

  it('count once in a further aggregate', async () => {
    const { run, counts } = user();
    const steps = [aggregate({ every: '1h', count: 'part' }), aggregate({ every: '1d', sum: { count: 'part' } })];
    for (const count of [10, 0, 3]) await run(live(range(count).map((n) => row(n, n % 2))), steps);
    expect(counts()).toEqual({ 0: 13 });
  });

  it('go on after a failure elsewhere', async () => {
    const { run, counts } = user();
    const failing = async (outlet, stage) => (outlet.emit(row(1)), stage.run.fail(new Error('broken')));
    await expect(run(failing)).rejects.toThrow('broken');
    await run(live([row(2)]));
    expect(counts()).toEqual({ 0: 2 });
  });

  it("go on after a source has ended by itself, but not after a program's own Observable has", async () => {
    const { run, counts } = user();
    for (const n of [1, 2]) await run(async (outlet) => outlet.emit(row(n)));
    expect(counts()).toEqual({ 0: 2 });
    const own = user();
    const steps = [
      () => from([row(1), row(2, 3)]),
      aggregate({ every: '1h', count: 'part' }),
      aggregate({ every: '1d', sum: { count: 'part' } }),
    ];
    for (let runs = 0; runs < 2; runs++) await own.run(undefined, steps);
    expect(own.counts()).toEqual({ 0: 2 });
  });

  it('leave no old figures on the disk while the run goes on, which a kill would bring back', async () => {
    const { run, data } = user();
    await run(live([row(1)]));
    await run(() => expect.poll(() => existsSync(checkpointIn(data))).toBe(false));
    expect(existsSync(checkpointIn(data))).toBe(true);
  });

  it('start afresh when other figures are asked for, and say so', async () => {
    const { run, counts, logged } = user();
    await run(live([row(1)]));
    await run(live([row(2)]), [aggregate({ every: '1d', count: 'count' })]);
    expect([counts(), logged]).toEqual([{ 0: 1 }, [expect.stringContaining('start afresh')]]);
  });

  it('are saved without the addresses that they tell apart', async () => {
    const { run, data, table } = user();
    const steps = [aggregate({ every: '1d', uniq: { peers: 'address' } })];
    const from = (...addresses) => live(addresses.map((address) => sighting(0, { time: T0, address })));
    await run(from('203.0.113.7', '203.0.113.8'), steps);
    expect(readFileSync(checkpointIn(data), 'latin1')).not.toContain('203.0.113');
    await run(from('203.0.113.8', '203.0.113.9'), steps);
    expect(table.get(0).peers).toBe(3);
  });
});

describe('the windows of a source with a position', () => {
  const items = [row(0, 50), row(1, 30), row(2, 26), row(3, 25), row(4, 2), row(5, 49), row(6, 27)];

  it.each([
    ['alone', [aggregate(DAILY)]],
    ['behind other RxJS operators', [delay(1), aggregate(DAILY)]],
    ['before other RxJS operators', [aggregate(DAILY), delay(1)]],
    ['through two', [aggregate({ every: '1h', count: 'part' }), aggregate({ every: '1d', sum: { count: 'part' } })]],
  ])('go on from run to run, as under cron: %s', async (_, steps) => {
    const { run, counts } = user();
    for (const count of [5, 5, 7, 7]) await run(polled(items.slice(0, count)), steps);
    expect(counts()).toEqual({ 0: 1, 24: 4, 48: 2 });
  });

  it('are on the disk before a source commits that keeps its position itself', async () => {
    const { run, data, counts } = user();
    const copy = scratch();
    const giving = (events, commit) => async (outlet) => {
      await outlet.deliver(events, commit);
      await outlet.settled();
    };
    await run(
      giving(
        range(5).map((n) => row(n)),
        () => cpSync(join(data, 'positions'), join(copy, 'positions'), { recursive: true }),
      ),
    );
    const afterKill = user(copy);
    await afterKill.run(giving([row(5), row(6)], () => {}));
    expect([counts(), afterKill.counts()]).toEqual([{ 0: 5 }, { 0: 7 }]);
  });

  it('take no more once they have closed in an earlier run', async () => {
    const { run, counts, data } = user();
    const events = [row(0), row(1, 100), row(2, 1)];
    for (const count of [1, 2, 3]) await run(polled(events.slice(0, count)));
    expect(counts()).toEqual({ 0: 1, 96: 1 });
    expect(readFileSync(join(data, 'dead-letters/pipeline.jsonl'), 'utf8')).toContain('after its window had closed');
  });

  it('count each event once through stops and kills, with work abandoned on any branch', async () => {
    const events = range(400).map((n) => ({ ...row(n), time: T0 + n * 5e6 }));
    const slowly = () => mapAsync((event) => setImmediate(event));
    const minutes = aggregate({ every: '1m', count: 'count' });
    const twice = pipe(
      aggregate({ every: '20s', count: 'part' }),
      slowly(),
      aggregate({ every: '1m', sum: { count: 'part' } }),
    );
    const interruptions = fc.array(fc.tuple(fc.nat(399), fc.constantFrom('stop', 'kill')), {
      minLength: 1,
      maxLength: 4,
    });
    const property = fc.asyncProperty(
      interruptions,
      fc.constantFrom(minutes, twice),
      fc.boolean(),
      async (ends, counting, isSlow) => {
        const steps = (sink) =>
          fanOut(
            pipe(isSlow ? slowly() : identity, counting, slowly(), sink),
            pipe(
              slowly(),
              sinkOf('other', () => setImmediate()),
            ),
          );
        let current = user();
        for (const [at, how] of ends.toSorted(([a], [b]) => a - b)) {
          let next = current;
          const afterEach = async (index, stop) => {
            if (index % 3 === 0) await setImmediate();
            if (index < at) return;
            if (how === 'kill') {
              next = user(scratch(), new Map(current.table));
              if (existsSync(checkpointIn(current.data))) cpSync(checkpointIn(current.data), checkpointIn(next.data));
            }
            stop();
          };
          await current.run(polled(events, afterEach), steps);
          current = next;
        }
        await current.run(polled(events), steps);
        expect([...current.table].sort(([a], [b]) => a - b).map(([, { count }]) => count)).toEqual([
          ...Array(33).fill(12),
          4,
        ]);
        expect(current.logged).toEqual([]);
      },
    );
    await fc.assert(property, { seed: 3, numRuns: 25 });
  });
});

it('refuses a damaged checkpoint, and names it', async () => {
  const { run, data } = user();
  await run(live([row(1)]));
  writeFileSync(checkpointIn(data), readFileSync(checkpointIn(data)).subarray(0, 40));
  await expect(run(live([]))).rejects.toThrow(/pipeline\.checkpoint.*Delete the file to start over/);
});
