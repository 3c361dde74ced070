import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import * as rx from 'rxjs';
import { describe, expect, it } from 'vitest';
import {
  batch,
  dedupe,
  defineOperator,
  defineSink,
  defineSource,
  fanIn,
  fanOut,
  hold,
  holdPosition,
  keepIf,
} from '../../index.js';
import { mapAsync, rateLimit, select, tokenize, transform, withHolds } from '../../index.js';
import { testRun } from '../support/engine.js';
import { torrent } from '../support/events.js';
import { asPlugin, committedEarly, flow, numbered, spec } from '../support/flow.js';
import { producing, runToEnd } from '../support/sinks.js';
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

const unbatch = transform((rows) => rows);
const LATE_COMMIT = expect.stringMatching(/^numbers: commits only if the run reaches its end.*transform\(\)/);

describe('a source that never ends', () => {
  const ownQueue = rx.mergeMap((row) => {
    const held = hold();
    return new rx.Observable((out) => {
      setTimeout(() => (held.emit(() => out.next(row)), held.release(), out.complete()));
    });
  });
  it.each([
    ['keepIf', [keepIf(() => false)]],
    ['transform', [transform((row) => (row.fields.n % 10 === 9 ? [row, row] : undefined))]],
    ['an operator made of helpers', [asPlugin(rx.pipe(keepIf(Boolean), unbatch))]],
    ['batch', [batch({ size: 25, wait: '5ms' }), unbatch]],
    ['withHolds', [withHolds(rx.pipe(rx.distinct(), ownQueue))]],
    ['fanIn', [(input) => fanIn(input, rx.EMPTY)]],
    ['a shortcut', [mapAsync(async (row) => row, { shortcut: (row) => (row.fields.n === 7 ? undefined : row) })]],
    [
      'tokenize',
      [transform(({ fields }) => ({ ...torrent(), fields })), tokenize(), transform((e) => numbered(e.fields.n))],
    ],
  ])('commits as it goes behind %s', async (_, steps) => {
    const run = await flow(through(...steps), { beforeEnd: stopOnceCommitted(60) });
    expect(run).toMatchObject({ committed: 60, error: undefined, logged: [] });
    expect(committedEarly(run, run.stored)).toEqual([]);
  });

  it('commits nothing behind other operators, and is told where they are and what to use', async () => {
    const run = await flow(through(asPlugin(rx.map((row) => row))), { stopAfter: 40 });
    expect([run.stored.length, run.committed]).toEqual([40, 0]);
    expect(run.logged).toEqual([LATE_COMMIT, expect.stringContaining('in plug-in completed')]);
  });

  it('is not held back by such operators behind another source', async () => {
    const other = producing((outlet) => outlet.deliver([numbered(-1)])).pipe(rx.delay(1));
    const build = (source, sink) => rx.merge(source().pipe(sink()), other.pipe(sink()));
    expect(await flow(build, { beforeEnd: stopOnceCommitted(60) })).toMatchObject({ committed: 60, logged: [] });
  });
});

it('fails an operator that withHolds vouches for wrongly', async () => {
  const run = await flow(through(withHolds(rx.delay(1))));
  expect(run.error.message).toContain('not inside held.emit()');
});

it('counts each drop of transform once, and refuses a promise', async () => {
  const create = (_, stage) =>
    transform((row) => (row.fields.n < 10 ? stage.drop('small') : row.fields.n < 30 ? [] : row));
  const { stages } = await flow(through(defineOperator({ ...spec, name: 'picky', create })()));
  expect(stages).toContainEqual({ id: 'picky', in: 60, out: 30, dropped: 30, failed: 0 });
  expect((await flow(through(transform(async (row) => row)))).error.message).toContain('use mapAsync()');
});

it('makes a source wait for a stalled sink behind operators that emit later, and sheds nothing', async () => {
  let [delivered, stored, resume] = [0, 0];
  const stall = new Promise((done) => (resume = done));
  const source = producing(async (outlet) => {
    for (; delivered < 100_000; delivered += 1000) {
      await outlet.deliver(range(1000).map((n) => numbered(n)));
      await setImmediate();
    }
  });
  const write = async (rows) => void (await stall, (stored += rows.length));
  const sink = defineSink({ ...spec, name: 'slow', open: () => ({ write }) })({ queue_bytes: 1000 });
  const run = testRun();
  const ended = runToEnd(
    source.pipe(
      rx.mergeMap(async (row) => row),
      sink,
    ),
    run,
  );
  await expect.poll(() => run.stages.some(({ isWaiting }) => isWaiting)).toBe(true);
  expect(delivered).toBeLessThan(50_000);
  resume();
  expect([(await ended).error, stored]).toEqual([undefined, 100_000]);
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

describe('batch', () => {
  it('gives groups to mapAsync, whose failure costs that group', async () => {
    const work = async (rows) => (rows[0].fields.n === 25 ? JSON.parse('') : sleep(2, rows));
    const run = await flow(through(batch({ size: 25, wait: '1h' }), mapAsync(work)));
    expect(run.stored).toEqual(range(60).filter((n) => n < 25 || n >= 50));
    expect([committedEarly(run, run.stored), run.committed, lettersOf(run).length]).toEqual([[], 60, 25]);
  });

  it('lets a part-filled group be stored on a stop', async () => {
    const run = await flow(through(batch({ size: 1000, wait: '1h' }), unbatch), { stopAfter: 40 });
    expect([run.stored.length, run.committed]).toEqual([40, 40]);
  });

  it('leaves early when its source waits for it', async () => {
    const run = await flow(through(batch({ size: 1e6, wait: '1h' }), unbatch), { total: 1e5, slice: 1e4 });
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
    expect([committedEarly(run, run.stored), run.error]).toEqual([[], undefined]);
  });

  it.each([
    ['commits the rest behind transform', transform((row) => (row.fields.n === 30 ? JSON.parse('') : row)), 60],
    ['commits nothing behind RxJS operators, which it has ended', throwsAt(30), 0],
  ])('%s', async (_, step, committed) => {
    const run = await flow(through(asPlugin(step)));
    expect([run.stored.length, lettersOf(run).length, run.committed]).toEqual([59, 1, committed]);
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

  it('fails the run where a buffer was lost', async () => {
    const run = await flow(through(asPlugin(rx.pipe(throwsAt(30), rx.bufferCount(25), rx.mergeAll()))));
    expect(run.error.message).toMatch(/may have kept other events.*batch\(\)/);
    expect(run.committed).toBe(0);
  });

  it('sends an event without a time to the dead letters', async () => {
    const timeless = rx.map((row) => (row.fields.n === 3 ? { type: 'swarm', infohash: 'a' } : row));
    const run = await flow(through(timeless, select({ fields: ['n'] })));
    expect([run.stored.length, run.committed]).toEqual([59, 60]);
    expect(lettersOf(run)).toMatchObject([{ reason: expect.stringContaining('needs a "time"') }]);
  });
});

describe('an operator that keeps more than a source may have in flight', () => {
  const counting = (take) =>
    defineOperator({
      ...spec,
      name: 'count',
      create: () =>
        withHolds(
          (input) =>
            new rx.Observable((out) => {
              const holds = [];
              const complete = () => {
                holds[0].emit(() => out.next(numbered(holds.length)));
                for (const held of holds) held.release();
                out.complete();
              };
              return input.subscribe({ next: () => holds.push(take()), complete });
            }),
        ),
    })();

  it('delays only the commit with holdPosition', async () => {
    const run = await flow(through(counting(holdPosition)), { total: 2e5, slice: 1e4 });
    expect(run).toMatchObject({ stored: [2e5], committed: 2e5, logged: [] });
    expect(run.commits[0].stored).toBe(1);
  });

  it('raises that limit with hold, and warns', async () => {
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
        await outlet.deliver([numbered(page)], () => {});
        await outlet.settled();
        await sleep(20);
      }
    },
  });
  const run = await flow((_, sink) => paging().pipe(rx.bufferCount(5), rx.mergeAll(), sink()));
  expect(run.error.message).toContain('delivered events after settled()');
});
