import fc from 'fast-check';
import { pipe } from 'rxjs';
import { describe, expect, it } from 'vitest';
import { VirtualClock } from '../../base/virtual-clock.js';
import { Lanes } from '../../engine/lanes.js';
import { lanesOf } from '../../engine/stage.js';
import { Ticket, under } from '../../engine/ticket.js';
import { aggregate, mapAsync } from '../../index.js';
import { mistakes, through } from '../support/config.js';
import { drive } from '../support/engine.js';
import { sighting, T0 } from '../support/events.js';
import { project } from '../support/project.js';
import { linesOf, range } from '../support/servers.js';
import { parseLines } from '../support/weir.js';

const at = (seconds, fields = {}) => ({ type: 'row', time: T0 + Math.round(seconds * 1e6), key: '', fields });
const COUNT = { every: '1m', count: 'n' };
const start = (...operators) => drive(pipe(...operators), { clock: new VirtualClock(T0 / 1000 + 1e6) });
const counting = (options = {}) => start(aggregate({ ...COUNT, ...options }));
/** Each row as minute:count. */
const counts = ({ out }) => out.map(({ time, fields }) => `${(time - T0) / 60e6}:${fields.n}`);
const drops = ({ stage }) => Object.fromEntries(stage.drops);

it('gives every figure for each window and key', () => {
  const figures = { sum: { total: 'size' }, min: { least: 'size', first: 'time' }, max: { most: 'size' } };
  const flow = counting({ ...figures, by: ['kind'], uniq: { names: 'name' } });
  flow.deliver(
    at(1, { kind: 'a', size: 5, name: 'x' }),
    at(2, { kind: 'a', size: '-2.5', name: 'y' }),
    at(3, { kind: 'a', size: 'big', name: 'z' }),
    at(59.999999, { kind: 'a', name: 'x' }),
    at(60, {}),
  );
  flow.input.complete();
  const [zero, second, minute] = ['00:00', '00:01', '01:00'].map((time) => `2026-01-01T00:${time}.000000Z`);
  expect(flow.out.map(({ key, fields }) => [key, fields])).toEqual([
    ['a', { time: zero, kind: 'a', n: 3, total: 2.5, least: -2.5, first: second, most: 5, names: 2 }],
    ['null', { time: minute, kind: null, n: 1, total: 0, least: null, first: minute, most: null, names: 0 }],
  ]);
  expect(flow.run.letters.map(({ reason }) => reason)).toEqual(['sum of size: expected a number, not "big"']);
});

it('agrees with grouping the whole input, less what came late', () => {
  const value = fc.constantFrom('a', '1', 1, null, ['a'], 'x'.repeat(70), `${'x'.repeat(70)}y`);
  const events = fc.array(fc.record({ step: fc.integer({ min: -40, max: 50 }), a: value, b: value }), {
    size: 'large',
  });
  const property = fc.property(events, fc.subarray(['a', 'b']), (given, by) => {
    const flow = counting({ by, uniq: { u: 'b' } });
    const groups = new Map();
    let [time, newest, late] = [0, -Infinity, 0];
    for (const { step, ...fields } of given) {
      time = Math.min(time + step, 3000);
      flow.deliver(at(time, fields));
      const key = JSON.stringify([Math.floor(time / 60), ...by.map((name) => fields[name])]);
      if (Math.floor(time / 60) * 60 + 70 <= newest) late++;
      else groups.set(key, [...(groups.get(key) ?? []), JSON.stringify(fields.b)]);
      newest = Math.max(newest, time);
    }
    flow.input.complete();
    const wanted = [...groups].map(([key, all]) => [key, all.length, new Set(all.filter((b) => b !== 'null')).size]);
    const keyOf = ({ time, fields }) => JSON.stringify([(time - T0) / 60e6, ...by.map((name) => fields[name])]);
    expect(flow.out.map((row) => [keyOf(row), row.fields.n, row.fields.u]).sort()).toEqual(wanted.sort());
    expect(flow.stage.dropped).toBe(late);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

it('closes a window after its lateness, and warns once of what comes later', () => {
  const flow = counting({ lateness: '5s' });
  flow.deliver(at(0), at(64.9), at(1));
  expect(counts(flow)).toEqual([]);
  flow.deliver(at(65), at(2), at(3));
  expect([counts(flow), drops(flow)]).toEqual([['0:2'], { late: 2 }]);
  expect(flow.run.logged).toEqual([expect.stringContaining('raise "lateness"')]);
});

it('lets a source commit only when the rows of its window, and all before, are stored', async () => {
  const waiting = [];
  const flow = start(
    aggregate(COUNT),
    mapAsync(() => new Promise((stored) => waiting.push(stored)), { concurrency: 5 }),
  );
  const deliveries = [flow.deliver(at(0)), flow.deliver(at(60)), flow.deliver(at(200))];
  const settledAfter = async (store) => {
    store?.();
    await flow.advance(0);
    return deliveries.map(({ settled }) => settled);
  };
  expect(await settledAfter()).toEqual([false, false, false]);
  expect(await settledAfter(waiting[1])).toEqual([false, false, false]);
  expect(await settledAfter(waiting[0])).toEqual([true, true, false]);
});

it('is not thrown off by one event from the far future', () => {
  const flow = counting();
  flow.deliver(at(0), at(6e8), at(1), at(80));
  flow.input.complete();
  expect([counts(flow), drops(flow)]).toEqual([['0:2', '1:1', '10000000:1'], {}]);
});

describe('when all is quiet', () => {
  it('a live stream closes its window on time', async () => {
    const flow = counting();
    flow.emit(at(30));
    await flow.advance(39_000);
    expect(counts(flow)).toEqual([]);
    await flow.advance(2000);
    expect([counts(flow), flow.run.clock.untilNext()]).toEqual([['0:1'], undefined]);
  });

  it.each([
    ['a pipe closes it too', {}, ['0:1']],
    ['a source that waits for room leaves it open', { isWaiting: true }, []],
    ['a slow file leaves it open', { progress: { done: 1, total: 2 } }, []],
    ['a file whose events wait in a queue leaves it open', { progress: { done: 2, total: 2 } }, []],
  ])('%s', async (_, source, wanted) => {
    const flow = counting();
    under(new Ticket(() => {}, { lane: lanesOf(source).current[0] }), () => flow.input.next(at(30)));
    await flow.advance(600_000);
    expect(counts(flow)).toEqual(wanted);
  });
});

describe('on a stop', () => {
  it('gives the windows of live events, through a further aggregate too', () => {
    const flow = start(aggregate({ every: '1m', count: 'part' }), aggregate({ every: '1h', sum: { n: 'part' } }));
    flow.emit(at(0), at(100), at(200), at(201));
    flow.run.stop();
    expect(counts(flow)).toEqual(['0:4']);
  });

  it('gives no part of a window that will be read again, and commits none of it', () => {
    const flow = counting();
    const delivery = flow.deliver(at(0));
    flow.run.stop();
    flow.input.complete();
    expect([counts(flow), delivery.settled]).toEqual([[], false]);
  });
});

describe.each([
  ['max_keys', { by: ['v'], max_keys: 2 }, ['0:2', '0:1', '2:1']],
  ['max_distinct', { uniq: { u: 'v' }, max_distinct: 2 }, ['0:3', '2:1']],
])('past %s', (bound, options, wanted) => {
  const events = [at(0, { v: 1 }), at(1, { v: 2 }), at(2, { v: 3 }), at(3, { v: 1 }), at(120, { v: 4 })];

  it('live events are dropped and counted, until a window closes', () => {
    const flow = counting(options);
    flow.emit(...events);
    flow.input.complete();
    expect([counts(flow), drops(flow)]).toEqual([wanted, { [bound]: 1 }]);
  });

  it('input that can be read again ends the run', () => {
    const flow = counting(options);
    flow.deliver(...events);
    expect([counts(flow), flow.error.message]).toEqual([[], expect.stringContaining(`reached ${bound} (2); raise it`)]);
  });
});

describe('from several lanes', () => {
  /** A topic whose partitions are read in the order of `turns`, from where the last run committed. */
  function read(topic, operators, turns, ending) {
    const flow = start(...operators.map(aggregate));
    const lanes = new Lanes();
    const places = topic.map(({ committed }) => committed);
    const isCaughtUp = (p) => places[p] >= topic[p].times.length;
    lanes.rewind(
      topic.map(({ note }, p) => ({ of: lanes, isCaughtUp: () => isCaughtUp(p), storedBefore: { ...note } })),
    );
    const deliveries = [];
    const deliver = (p) => {
      if (isCaughtUp(p)) return;
      const entry = { p, next: ++places[p], isSettled: false };
      const ticket = new Ticket(() => (entry.isSettled = true), { lane: lanes.current[p] });
      deliveries.push(entry);
      ticket.take();
      under(ticket, () => flow.input.next(at(topic[p].times[entry.next - 1])));
      ticket.release();
    };
    turns.forEach(deliver);
    if (ending === 'end') {
      for (const p of topic.keys()) while (!isCaughtUp(p)) deliver(p);
      flow.input.complete();
    }
    for (const { p, next, isSettled } of deliveries)
      if (isSettled && topic[p].committed === next - 1) topic[p].committed++;
    lanes.current.forEach(({ storedBefore }, p) => (topic[p].note = storedBefore));
    return counts(flow);
  }

  it.each([
    ['one aggregate', [COUNT], 1],
    [
      'two in a row',
      [
        { every: '1m', count: 'part' },
        { every: '3m', sum: { n: 'part' } },
      ],
      3,
    ],
  ])('%s gives the same table however the lanes are read, ended and killed', (_, operators, minutes) => {
    const steps = fc.array(fc.integer({ min: 0, max: 50 }), { maxLength: 30, size: 'max' });
    const run = fc.tuple(
      fc.array(fc.nat(2), { maxLength: 60, size: 'max' }),
      fc.constantFrom('kill', 'end'),
      fc.nat(300),
    );
    const property = fc.property(fc.tuple(steps, steps, steps), fc.array(run, { maxLength: 5 }), (lanes, runs) => {
      const all = lanes.map((steps, _, __, time = 0) => steps.map((step) => (time += step)));
      const topic = all.map(() => ({ times: [], committed: 0, note: {} }));
      const table = new Map();
      let now = 0;
      for (const [turns, ending, pause] of [...runs, [[], 'end', 1500]]) {
        now += pause;
        all.forEach((times, p) => (topic[p].times = times.filter((time) => time <= now)));
        for (const row of read(topic, operators, turns, ending)) table.set(...row.split(':').map(Number));
      }
      const wanted = new Map();
      for (const time of all.flat()) {
        const minute = Math.floor(time / 60 / minutes) * minutes;
        wanted.set(minute, (wanted.get(minute) ?? 0) + 1);
      }
      expect(table).toEqual(wanted);
    });
    fc.assert(property, { seed: 2, numRuns: 100 });
  });

  it('forgets what a rewound lane gave, and has a lane that is ahead wait when keys run short', () => {
    const flow = counting({ max_keys: 4 });
    const lanes = new Lanes();
    const fresh = () => (lanes.rewind([0, 1].map(() => ({ of: lanes, isCaughtUp: () => false }))), lanes.current);
    const send = (lane, ...times) =>
      under(new Ticket(() => {}, { lane }), () => times.forEach((time) => flow.input.next(at(time))));
    const old = fresh();
    send(old[0], 0, 100, 200);
    expect(old.map((lane) => lanes.isAhead(lane))).toEqual([true, false]);
    const [first, second] = fresh();
    send(old[0], 1);
    send(first, 0, 100);
    send(second, 5, 100);
    expect([counts(flow), drops(flow)]).toEqual([['0:2'], { 'read twice': 1 }]);
  });
});

it('waits for each of the files that a stream takes from, and can be tested', async () => {
  const lines = (count) => linesOf(range(count).map((n) => sighting(n, { time: T0 + (n * 600e6) / count })));
  const user = project({
    'dense.jsonl': lines(3000),
    'sparse.jsonl': lines(10),
    'p.yaml': `streams:
      a: { source: { jsonl: { paths: sparse.jsonl, types: sighting } } }
      b: { source: { jsonl: { paths: dense.jsonl, types: sighting } } }
      both: { from: [a, b], operators: [aggregate: { every: 1m, count: n }], sinks: jsonl }`,
    'p.test.yaml': `tests:
      - input: { a: [{ type: sighting }, { type: sighting }] }
        expect: { both: [{ n: 2 }] }`,
  });
  const [run, test] = await Promise.all([user.weir('run', 'p.yaml'), user.weir('test', 'p.yaml')]);
  expect(parseLines(run.out).map(({ n }) => n)).toEqual(Array(10).fill(301));
  expect(test).toMatchObject({ code: 0 });
});

it.each([
  ['{ count: n }', 'aggregate.every: needs a value'],
  ['{ every: 1m }', 'needs "by", "count"'],
  ['{ every: 1m, by: infohsh }', 'did you mean "infohash"'],
  ['{ every: 1m, by: address }', 'keep_addresses'],
  ['{ every: 1m, by: kind, count: kind }', 'two fields would be named "kind"'],
  ['{ every: 1m, count: Time }', 'its window\'s start as "time"'],
  ['{ every: 1m, sum: { n: client } }', '"client" is of type string'],
  ['{ every: 1m, uniq: { peer: peers } }', 'unknown field "peers"'],
  ["{ every: 1m, count: n }\n      - filter: { where: 'infohash != null' }", 'unknown field "infohash"'],
])('%s is a mistake', async (options, message) => {
  expect(await mistakes(through('sighting', [`aggregate: ${options}`]))).toEqual([expect.stringContaining(message)]);
});
