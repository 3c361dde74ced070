import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import * as rx from 'rxjs';
import { describe, expect, it } from 'vitest';
import { batch, dedupe, defineOperator, defineSource, fanOut, hold, holdPosition } from '../../index.js';
import { mapAsync, rateLimit, select, tokenize } from '../../index.js';
import { torrent } from '../support/events.js';
import { asPlugin, committedEarly, flow, numbered, spec } from '../support/flow.js';
import { parseLines } from '../support/weir.js';

const range = (count) => Array.from({ length: count }, (_, n) => n);
const through =
  (...steps) =>
  (source, sink) =>
    source().pipe(...steps, sink());
const throwsAt = (...numbers) => rx.map((row) => (numbers.includes(row.fields.n) ? JSON.parse('') : row));
const lettersOf = ({ data }) => parseLines(readFileSync(join(data, 'dead-letters/pipeline.jsonl'), 'utf8'));
const stopOnceCommitted = (count) => async (state, stop) => {
  await expect.poll(() => state.committed, { interval: 5 }).toBe(count);
  stop.abort();
};

describe('a source that never ends', () => {
  it.each([
    ['filter', [rx.filter(() => false)], 60],
    ['a mergeMap that drops', [rx.mergeMap((row) => (row.fields.n % 10 === 9 ? [row] : []))], 60],
    ['bufferCount', [rx.bufferCount(25), rx.mergeAll()], 50],
    ['batch', [batch({ size: 25, wait: '5ms' }), rx.mergeAll()], 60],
    ['a shortcut', [mapAsync(async (row) => row, { shortcut: (row) => (row.fields.n === 7 ? undefined : row) })], 60],
    [
      'tokenize',
      [rx.map(({ fields }) => ({ ...torrent(), fields })), tokenize(), rx.map((e) => numbered(e.fields.n))],
      60,
    ],
  ])('commits as it goes behind %s', async (_, steps, committed) => {
    const run = await flow(through(...steps), { beforeEnd: stopOnceCommitted(committed) });
    expect(run).toMatchObject({ committed, error: undefined });
  });

  it('is told of a buffer, with the helper to use', async () => {
    const { logged } = await flow(through(rx.bufferCount(25), rx.mergeAll()));
    expect(logged).toEqual([expect.stringMatching(/before store keeps events.*batch\(\)/)]);
  });
});

describe('a buffer in one branch holds the commit back', () => {
  const passing = rx.pipe(rx.map((row) => numbered(-1, row.time)));
  const buffered = rx.pipe(rx.bufferCount(25), rx.mergeAll());
  const shared = (input, sink) => rx.merge(input.pipe(passing, sink()), input.pipe(buffered, sink()));
  it.each([
    ['fanOut', (source, sink) => source().pipe(fanOut(rx.pipe(passing, sink()), rx.pipe(buffered, sink())))],
    ['share', (source, sink) => shared(source().pipe(rx.share()), sink)],
    ['connect', (source, sink) => source().pipe(rx.connect((input) => shared(input, sink)))],
  ])('under %s', async (_, build) => {
    const stopped = await flow(build, { stopAfter: 40 });
    expect(committedEarly(stopped, range(60))).toEqual([]);
    const whole = await flow(build);
    expect([committedEarly(whole, range(60)), whole.committed, whole.error]).toEqual([[], 60, undefined]);
  });
});

it('knows kept events by themselves where all have one time', async () => {
  const run = await flow(through(rx.skipLast(7)), { timeOf: () => 1, stopAfter: 40 });
  expect(committedEarly(run, range(53))).toEqual([]);
});

describe('batch', () => {
  it('gives groups to mapAsync, whose failure costs that group', async () => {
    const work = async (rows) => (rows[0].fields.n === 25 ? JSON.parse('') : sleep(2, rows));
    const run = await flow(through(batch({ size: 25, wait: '1h' }), mapAsync(work)));
    expect(run.stored).toEqual(range(60).filter((n) => n < 25 || n >= 50));
    expect([committedEarly(run, run.stored), run.committed, lettersOf(run).length]).toEqual([[], 60, 25]);
  });

  it('lets a part-filled group be stored on a stop', async () => {
    const run = await flow(through(batch({ size: 1000, wait: '1h' }), rx.mergeAll()), { stopAfter: 40 });
    expect([run.stored.length, run.committed]).toEqual([40, 40]);
  });

  it('leaves early when its source has no more room', async () => {
    const run = await flow(through(batch({ size: 1e6, wait: '1h' }), rx.mergeAll()), { total: 1e5, slice: 1e4 });
    expect([run.stored.length, run.committed]).toEqual([1e5, 1e5]);
  });
});

describe('a component that is subscribed to late joins the run', () => {
  it.each([
    ['concat', (source) => rx.concat(source(), source())],
    ['concat behind share', (source) => rx.concat(source(), source()).pipe(rx.share())],
    ['a timer', (source) => rx.timer(5).pipe(rx.mergeMap(() => rx.merge(source(), source())))],
  ])('under %s', async (_, build) => {
    const run = await flow((source, sink) => build(source).pipe(sink()));
    expect([run.folders, run.stored.length, run.committed]).toEqual([[run.data, run.data], 120, 120]);
  });
});

describe('a throw inside an operator', () => {
  const limited = () => rateLimit({ rate: '2000/s', burst: 1 });
  it.each([
    ['before a queue', () => rx.pipe(throwsAt(30, 31), limited())],
    ['after a queue', () => rx.pipe(limited(), throwsAt(30, 31))],
    [
      'before mapAsync',
      () =>
        rx.pipe(
          throwsAt(30, 31),
          mapAsync((row) => sleep(1, row)),
        ),
    ],
    [
      'in an observer',
      () => (input) =>
        new rx.Observable((out) =>
          input.subscribe({
            next: (row) => out.next([30, 31].includes(row.fields.n) ? JSON.parse('') : row),
            complete: () => out.complete(),
          }),
        ),
    ],
  ])('costs one event %s', async (_, create) => {
    const run = await flow(through(asPlugin(create())), { pause: setImmediate });
    expect(run.stored).toEqual(range(60).filter((n) => n !== 30 && n !== 31));
    expect(lettersOf(run).map(({ event }) => event.n)).toEqual([30, 31]);
    expect([committedEarly(run, run.stored), run.committed, run.error]).toEqual([[], 60, undefined]);
  });

  it.each([
    ['before', (step) => rx.pipe(throwsAt(10, 20), step)],
    ['after', (step) => rx.pipe(step, throwsAt(10, 20))],
  ])('%s dedupe neither empties it nor adds a stage', async (_, place) => {
    const repeating = rx.map((row) => (row.fields.n < 30 ? row : numbered(row.fields.n % 10)));
    const run = await flow(through(repeating, asPlugin(place(dedupe({ by: ['n'] })))));
    expect(run.stored).toHaveLength(28);
    expect(run.stages.map(({ id }) => id).sort()).toEqual(['dedupe', 'numbers', 'plug-in', 'store']);
  });

  it('ends the run where a buffer would be lost', async () => {
    const run = await flow(through(asPlugin(rx.pipe(throwsAt(30), rx.bufferCount(25), rx.mergeAll()))));
    expect(run.error.message).toMatch(/may have kept other events.*batch\(\)/);
    expect(committedEarly(run, range(60))).toEqual([]);
  });

  it('sends an event without a time to the dead letters', async () => {
    const timeless = rx.map((row) => (row.fields.n === 3 ? { type: 'swarm', infohash: 'a' } : row));
    const run = await flow(through(timeless, select({ fields: ['n'] })));
    expect([run.stored.length, run.committed]).toEqual([59, 60]);
    expect(lettersOf(run)).toMatchObject([{ reason: expect.stringContaining('needs a "time"') }]);
  });
});

describe('an operator that keeps more than a source has room for', () => {
  const counting = (take) =>
    defineOperator({
      ...spec,
      name: 'count',
      create: () => (input) =>
        new rx.Observable((out) => {
          const holds = [];
          const complete = () => {
            holds[0].emit(() => out.next(numbered(holds.length)));
            for (const held of holds) held.release();
            out.complete();
          };
          return input.subscribe({ next: () => holds.push(take()), complete });
        }),
    })();

  it('delays only the commit with holdPosition', async () => {
    const run = await flow(through(counting(holdPosition)), { total: 2e5, slice: 1e4 });
    expect(run).toMatchObject({ stored: [2e5], committed: 2e5, logged: [] });
    expect(run.commits[0].stored).toBe(1);
  });

  it('is given more room with hold, and a warning', async () => {
    const run = await flow(through(counting(hold)), { total: 1e5, slice: 1e4 });
    expect(run).toMatchObject({ stored: [1e5], committed: 1e5, logged: [expect.stringContaining('32 MiB')] });
  });
});

it('fails a source that delivers after settled() has ended its stream', async () => {
  const paging = defineSource({
    ...spec,
    name: 'paging',
    gives: ['row'],
    async run(_, outlet) {
      for (let page = 0; page < 2 && !outlet.signal.aborted; page++) {
        await outlet.deliver([numbered(page)]);
        await outlet.settled();
        await sleep(20);
      }
    },
  });
  const run = await flow((_, sink) => paging().pipe(rx.bufferCount(5), rx.mergeAll(), sink()));
  expect(run.error.message).toContain('delivered events after settled()');
});
