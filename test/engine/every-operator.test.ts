import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import * as rx from 'rxjs';
import * as operators from 'rxjs/operators';
import { describe, expect, it } from 'vitest';
import { batch, fanOut, keepIf, mapAsync, rateLimit, transform } from '../../index.js';
import { asPlugin, committedEarly, flow, numbered } from '../support/flow.js';

const TOTAL = 60;
const all = Array.from({ length: TOTAL }, (_, n) => n);
const n = (row) => row.fields.n;
const flat = rx.mergeAll();
const soon = () => rx.timer(2);
const ticks = rx.interval(2);
const later = (row) => sleep(n(row) % 3, row);
const first = rx.map(([row]) => row);
const then = (operator) => [rx.map((row) => rx.of(row)), operator];
const { NEVER, EMPTY } = rx;

/** Each of these gives every row in the end, so a run that succeeds must have stored them all. */
const LOSSLESS = {
  buffer: [rx.buffer(ticks), flat],
  'buffer, at the end': [rx.buffer(NEVER), flat],
  bufferCount: [rx.bufferCount(7), flat],
  'bufferCount, overlapping': [rx.bufferCount(7, 3), flat],
  'bufferCount, of copies': [rx.bufferCount(7), rx.mergeMap((rows) => rows.map((row) => ({ ...row })))],
  'bufferCount, twice': [rx.bufferCount(7), flat, rx.bufferCount(11), flat],
  'bufferCount, reversed': [rx.bufferCount(7), rx.mergeMap((rows) => rows.toReversed())],
  bufferTime: [rx.bufferTime(2), flat],
  'bufferTime, by size': [rx.bufferTime(1e6, null, 7), flat],
  bufferToggle: [rx.bufferToggle(rx.of(0), () => NEVER), flat],
  bufferWhen: [rx.bufferWhen(soon), flat],
  catchError: [rx.catchError(() => EMPTY)],
  combineAll: [rx.map((row) => rx.of(row)), rx.combineAll(), flat],
  combineLatest: [operators.combineLatest(rx.of(0)), rx.filter(() => true), first],
  combineLatestAll: [rx.map((row) => rx.of(row)), rx.combineLatestAll(), flat],
  combineLatestWith: [rx.combineLatestWith(rx.of(0)), first],
  concat: [operators.concat(EMPTY)],
  concatAll: then(rx.concatAll()),
  concatMap: [rx.concatMap(later)],
  'concatMap, at once': [rx.concatMap((row) => [row])],
  'concatMap, sometimes later': [rx.concatMap((row) => (n(row) % 7 === 3 ? later(row) : [row]))],
  concatWith: [rx.concatWith(EMPTY)],
  connect: [rx.connect((rows) => rx.merge(rows.pipe(rx.bufferCount(7), flat), rows.pipe(rx.ignoreElements())))],
  defaultIfEmpty: [rx.defaultIfEmpty(numbered(-1))],
  delay: [rx.delay(2)],
  delayWhen: [rx.delayWhen((row) => (n(row) % 7 === 3 ? soon() : rx.of(0)))],
  dematerialize: [rx.materialize(), rx.dematerialize()],
  distinct: [rx.distinct(n)],
  distinctUntilChanged: [rx.distinctUntilChanged()],
  distinctUntilKeyChanged: [rx.distinctUntilKeyChanged('key')],
  endWith: [rx.endWith(numbered(-1))],
  exhaust: then(rx.exhaust()),
  exhaustAll: then(rx.exhaustAll()),
  expand: [rx.expand(() => EMPTY)],
  finalize: [rx.finalize(() => {})],
  flatMap: [rx.flatMap((row) => [row])],
  groupBy: [rx.groupBy((row) => n(row) % 3), flat],
  'groupBy, with a buffer each': [rx.groupBy((row) => n(row) % 7 === 3), rx.mergeMap(rx.bufferCount(4)), flat],
  'groupBy, with a buffer for one': [
    rx.groupBy((row) => n(row) % 7 === 3),
    rx.mergeMap((group) => (group.key ? group.pipe(rx.toArray(), flat) : group)),
  ],
  map: [rx.map((row) => ({ ...row }))],
  materialize: [rx.materialize(), rx.mergeMap(({ value }) => (value ? [value] : []))],
  merge: [operators.merge(EMPTY)],
  mergeAll: then(flat),
  mergeMap: [rx.mergeMap(later)],
  'mergeMap, sometimes later': [rx.mergeMap((row) => (n(row) % 7 === 3 ? sleep(10, row) : [row]))],
  mergeScan: [rx.mergeScan((_, row) => later(row), undefined)],
  mergeWith: [rx.mergeWith(EMPTY)],
  multicast: [rx.multicast(() => new rx.Subject(), rx.pipe(rx.bufferCount(7), flat))],
  observeOn: [rx.observeOn(rx.asyncScheduler)],
  'observeOn, a microtask later': [rx.observeOn(rx.asapScheduler)],
  onErrorResumeNext: [operators.onErrorResumeNext(EMPTY)],
  onErrorResumeNextWith: [rx.onErrorResumeNextWith(EMPTY)],
  pluck: [rx.map((row) => ({ row })), rx.pluck('row')],
  publish: [rx.publish(rx.pipe(rx.toArray(), flat))],
  publishBehavior: [rx.publishBehavior(undefined), rx.refCount(), rx.filter(Boolean)],
  publishReplay: [rx.publishReplay(1), rx.refCount()],
  race: [operators.race(NEVER)],
  raceWith: [rx.raceWith(NEVER)],
  reduce: [rx.reduce((rows, row) => [...rows, row], []), flat],
  refCount: [rx.publish(), rx.refCount()],
  repeat: [rx.repeat(1)],
  repeatWhen: [rx.repeatWhen(() => EMPTY)],
  retry: [rx.retry(1)],
  retryWhen: [rx.retryWhen(() => NEVER)],
  scan: [rx.scan((_, row) => row)],
  'scan, as a buffer': [
    rx.scan((rows, row) => (rows.length === 6 ? [row] : [...rows, row]), []),
    rx.filter((rows) => rows.length === 6),
    flat,
  ],
  share: [rx.share()],
  shareReplay: [rx.shareReplay({ bufferSize: 1, refCount: true })],
  startWith: [rx.startWith(numbered(-1))],
  subscribeOn: [rx.subscribeOn(rx.asyncScheduler)],
  switchAll: then(rx.switchAll()),
  switchScan: [rx.switchScan((_, row) => rx.of(row), undefined)],
  takeLast: [rx.takeLast(TOTAL)],
  tap: [rx.tap(() => {})],
  throwIfEmpty: [rx.throwIfEmpty()],
  timeInterval: [rx.timeInterval(), rx.map(({ value }) => value)],
  timeout: [rx.timeout(1e6)],
  timeoutWith: [rx.timeoutWith(1e6, EMPTY)],
  timestamp: [rx.timestamp(), rx.map(({ value }) => value)],
  toArray: [rx.toArray(), flat],
  window: [rx.window(ticks), rx.mergeMap(rx.toArray()), flat],
  windowCount: [rx.windowCount(7), rx.mergeMap(rx.toArray()), flat],
  windowTime: [rx.windowTime(2), rx.mergeMap(rx.toArray()), flat],
  windowToggle: [rx.windowToggle(rx.of(0), () => NEVER), rx.mergeMap(rx.toArray()), flat],
  windowWhen: [rx.windowWhen(soon), rx.mergeMap(rx.toArray()), flat],
  withLatestFrom: [rx.withLatestFrom(rx.of(0)), first],
  zip: [operators.zip(rx.range(0, TOTAL + 1)), first],
  zipAll: [rx.map((row) => rx.of(row)), rx.zipAll(), flat],
  zipWith: [rx.zipWith(rx.interval(1)), first],
};

/** These drop rows on purpose. `wanted` are those that they give if they are let come to their end. */
const below = (end) => all.slice(0, end);
const summary = rx.map(() => numbered(TOTAL - 1));
const LOSSY = {
  audit: [[rx.audit(soon)], [59]],
  auditTime: [[rx.auditTime(2)], [59]],
  concatMapTo: [[rx.concatMapTo(EMPTY)], []],
  count: [[rx.count(), summary], [59]],
  debounce: [[rx.debounce(() => NEVER)], [59]],
  debounceTime: [[rx.debounceTime(1e6)], [59]],
  elementAt: [[rx.elementAt(12)], [12]],
  every: [[rx.every(Boolean), summary], [59]],
  exhaustMap: [[rx.exhaustMap(later)], [0]],
  filter: [[rx.filter((row) => n(row) % 7 === 3)], all.filter((n) => n % 7 === 3)],
  find: [[rx.find((row) => n(row) === 12)], [12]],
  findIndex: [[rx.findIndex((row) => n(row) === 12), rx.map((index) => numbered(index))], [12]],
  first: [[rx.first()], [0]],
  ignoreElements: [[rx.ignoreElements()], []],
  isEmpty: [[rx.isEmpty(), rx.map(() => numbered(0))], [0]],
  last: [[rx.last()], [59]],
  mapTo: [[rx.mapTo(numbered(0))], [0]],
  max: [[rx.max((a, b) => n(a) - n(b))], [59]],
  'mergeMap, as a filter': [[rx.mergeMap((row) => (n(row) % 7 === 3 ? [row] : []))], all.filter((n) => n % 7 === 3)],
  mergeMapTo: [[rx.mergeMapTo(EMPTY)], []],
  min: [[rx.min((a, b) => n(a) - n(b))], [0]],
  pairwise: [[rx.pairwise(), rx.map(([, row]) => row)], all.slice(1)],
  partition: [[(rows) => operators.partition((row) => n(row) < 12)(rows)[0]], below(12)],
  publishLast: [[rx.publishLast(), rx.refCount()], [59]],
  sample: [[rx.sample(ticks)], []],
  sampleTime: [[rx.sampleTime(2)], []],
  sequenceEqual: [[rx.sequenceEqual(rx.from(all), () => true), summary], [59]],
  single: [[rx.single((row) => n(row) === 12)], [12]],
  skip: [[rx.skip(12)], all.slice(12)],
  skipLast: [[rx.skipLast(7)], below(53)],
  'skipLast, of copies': [[rx.skipLast(7), rx.map((row) => ({ ...row }))], below(53)],
  skipUntil: [[rx.skipUntil(rx.of(0))], all],
  skipWhile: [[rx.skipWhile((row) => n(row) < 12)], all.slice(12)],
  switchMap: [[rx.switchMap(later)], [59]],
  switchMapTo: [[rx.switchMapTo(EMPTY)], []],
  take: [[rx.take(12)], below(12)],
  takeUntil: [[rx.bufferCount(7), flat, rx.takeUntil(rx.timer(8))], []],
  takeWhile: [[rx.takeWhile((row) => n(row) < 12)], below(12)],
  throttle: [[rx.throttle(() => NEVER)], [0]],
  throttleTime: [[rx.throttleTime(2, undefined, { trailing: true })], [0, 59]],
};
/** They end the stream, so the rows that they never saw must stay uncommitted. */
const ENDING = ['elementAt', 'find', 'findIndex', 'first', 'isEmpty', 'take', 'takeUntil', 'takeWhile'];

const CASES = [
  ...Object.entries(LOSSLESS).map(([name, steps]) => ({ name, steps, wanted: all })),
  ...Object.entries(LOSSY).map(([name, [steps, wanted]]) => ({ name, steps, wanted })),
];

it('covers every operator that RxJS exports', () => {
  const covered = CASES.map(({ name }) => name);
  expect(
    Object.keys(operators).filter((name) => !covered.includes(name) && !/^(__|default$|module\.)/.test(name)),
  ).toEqual([]);
});

describe.each([
  ['between a source and a sink', (steps) => rx.pipe(...steps)],
  ['inside an operator', (steps) => asPlugin(rx.pipe(...steps))],
])('%s', (_, place) => {
  it.each(CASES)('$name commits nothing before it is stored', async ({ name, steps, wanted }) => {
    const stops = fc.sample(fc.integer({ min: 1, max: TOTAL - 5 }), { seed: name.length, numRuns: 2 });
    for (const stopAfter of [Infinity, ...stops]) {
      const run = await flow((source, sink) => source().pipe(place(steps), sink()), { total: TOTAL, stopAfter });
      expect(committedEarly(run, [...wanted, ...run.stored.filter((n) => n >= 0)])).toEqual([]);
      expect(run.error).toBeUndefined();
      if (stopAfter === Infinity) expect(run.stored).toEqual(expect.arrayContaining(wanted));
      expect(run.committed).toBe(stopAfter === Infinity && !ENDING.includes(name) ? TOTAL : 0);
    }
  });
});

describe('random compositions', () => {
  /** These rely on the number or the order of the rows, or give a row of their own. */
  const UNCOMPOSABLE = /^(zip|takeLast|scan, as|defaultIfEmpty|throwIfEmpty|startWith|endWith)/;
  const stock = Object.keys(LOSSLESS).filter((name) => !UNCOMPOSABLE.test(name));
  const HELPERS = {
    transform: () => transform((row) => ({ ...row })),
    keepIf: () => keepIf(() => true),
    mapAsync: () => mapAsync(later, { concurrency: 8 }),
    batch: () =>
      rx.pipe(
        batch({ size: 7, wait: '2ms' }),
        transform((rows) => rows),
      ),
    rateLimit: () => rateLimit({ rate: '5000/s', burst: 3 }),
  };
  const helpers = Object.keys(HELPERS);

  function chainOf(names) {
    const { chain } = fc.letrec((tie) => ({
      chain: fc.array(tie('step'), { minLength: 1, maxLength: 3 }),
      step: fc.oneof(
        { maxDepth: 2 },
        { weight: 4, arbitrary: fc.constantFrom(...names) },
        { weight: 2, arbitrary: fc.constantFrom(...helpers) },
        { weight: 1, arbitrary: fc.record({ inside: tie('chain') }) },
        { weight: names === helpers ? 0 : 1, arbitrary: fc.record({ rare: tie('chain'), others: tie('chain') }) },
      ),
    }));
    return chain;
  }
  const isRare = (row) => n(row) % 7 === 3;
  const operatorOf = (chain) => rx.pipe(...chain.map(stepOf));
  function stepOf(step) {
    if (typeof step === 'string') return HELPERS[step]?.() ?? rx.pipe(...LOSSLESS[step]);
    if (step.inside) return asPlugin(operatorOf(step.inside));
    // `connect` itself gives a branch that subscribes late only the later rows.
    if (JSON.stringify(step).includes('subscribeOn')) return operatorOf([...step.rare, ...step.others]);
    return rx.connect((rows) =>
      rx.merge(
        rows.pipe(rx.filter(isRare), operatorOf(step.rare)),
        rows.pipe(
          rx.filter((row) => !isRare(row)),
          operatorOf(step.others),
        ),
      ),
    );
  }

  it.each([
    ['of any operators', stock, 120],
    ["of Weir's helpers", helpers, 40],
  ])('%s, with branches and stops, commit nothing before it is stored', async (_, names, numRuns) => {
    const [chain, stop] = [
      chainOf(names),
      fc.option(fc.integer({ min: 1, max: TOTAL - 5 }), { nil: Infinity, freq: 2 }),
    ];
    const property = fc.asyncProperty(chain, chain, chain, stop, async (trunk, left, right, stopAfter) => {
      const build = (source, sink) =>
        source().pipe(
          operatorOf(trunk),
          fanOut(
            rx.pipe(keepIf(isRare), operatorOf(left), sink()),
            rx.pipe(
              keepIf((row) => !isRare(row)),
              operatorOf(right),
              sink(),
            ),
          ),
        );
      const run = await flow(build, { total: TOTAL, stopAfter });
      expect([run.error, committedEarly(run, all)]).toEqual([undefined, []]);
      if (stopAfter === Infinity) expect([new Set(run.stored).size, run.committed]).toEqual([TOTAL, TOTAL]);
      if (names === helpers) expect(run.logged).toEqual([]);
    });
    await fc.assert(property, { seed: 26, numRuns });
  });
});
