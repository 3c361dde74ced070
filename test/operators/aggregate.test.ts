import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { pipe } from 'rxjs';
import { describe, expect, it } from 'vitest';
import { VirtualClock } from '../../base/virtual-clock.js';
import { Lanes } from '../../engine/lanes.js';
import { lanesOf } from '../../engine/stage.js';
import { Ticket, under } from '../../engine/ticket.js';
import { aggregate, defineSink, mapAsync } from '../../index.js';
import { mistakes, through } from '../support/config.js';
import { drive } from '../support/engine.js';
import { sighting, T0 } from '../support/events.js';
import { spec } from '../support/flow.js';
import { project } from '../support/project.js';
import { linesOf, range } from '../support/servers.js';
import { producing, runToEnd } from '../support/sinks.js';
import { parseLines, start as startWeir } from '../support/weir.js';

const at = (seconds, fields = {}) => ({ type: 'row', time: T0 + Math.round(seconds * 1e6), key: '', fields });
const COUNT = { every: '1m', count: 'n' };
const start = (...operators) => drive(pipe(...operators), { clock: new VirtualClock(T0 / 1000 + 1e6) });
const counting = (options = {}) => start(aggregate({ ...COUNT, ...options }));
/** Each row as minute:count. */
const counts = ({ out }) => out.map(({ time, fields }) => `${(time - T0) / 60e6}:${fields.n}`);
const collecting = (rows) =>
  defineSink({
    ...spec,
    name: 'rows',
    open: () => ({ write: async (all) => void rows.push(...all.map((r) => r.fields)) }),
  })();
function deliverBy(flow, options, ...events) {
  const result = { settled: false };
  const ticket = new Ticket(() => (result.settled = true), { input: 'position', ...options });
  ticket.take();
  under(ticket, () => events.forEach((event) => flow.input.next(event)));
  ticket.release();
  return result;
}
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

it('works out means, and sums and keys of long whole numbers, by nested fields', () => {
  const flow = counting({ by: ['req.id'], sum: { total: 'req.size' }, avg: { mean: 'ms' }, max: { most: 'req.size' } });
  const [id, size] = [2n ** 60n, Number.MAX_SAFE_INTEGER];
  flow.deliver(at(1, { req: { id, size }, ms: 1 }), at(2, { req: { id, size: '9007199254740993' }, ms: '2' }));
  flow.deliver(at(3, { req: { id, size: 0.5 }, ms: 100 }), at(4, { req: { id: id + 1n } }));
  flow.input.complete();
  expect(flow.out.map(({ fields }) => fields)).toMatchObject([
    { 'req.id': id, n: 2, total: 18014398509481984n, mean: 1.5, most: 9007199254740993n },
    { 'req.id': id + 1n, n: 1, total: 0, mean: null },
  ]);
  expect(flow.run.letters).toMatchObject([{ reason: expect.stringMatching(/^sum of req.size: .* exactly/) }]);
});

it('agrees with grouping the whole input, less its dead letters', () => {
  const value = fc.constantFrom('a', '1', 1, null, ['a'], 'x'.repeat(70), `${'x'.repeat(70)}y`);
  const step = fc.oneof(
    { weight: 50, arbitrary: fc.integer({ min: -5, max: 9 }) },
    { weight: 1, arbitrary: fc.constant(-200) },
  );
  const events = fc.array(fc.record({ step, a: value, b: value }), { minLength: 200, maxLength: 600 });
  let letters = 0;
  const property = fc.property(events, fc.subarray(['a', 'b']), (steps, by) => {
    const flow = counting({ by, uniq: { u: 'b' } });
    let time = 0;
    const given = steps.map(({ step, ...fields }) => at(step < -5 ? time + step : (time += step), fields));
    for (const event of given) flow.deliver(event);
    flow.input.complete();
    const late = new Set(flow.run.letters.map(({ subject }) => subject));
    const keyOf = ({ time, fields }) => JSON.stringify([Math.floor(time / 60e6), ...by.map((name) => fields[name])]);
    const groups = new Map();
    for (const event of given.filter((one) => !late.has(one))) {
      groups.set(keyOf(event), [...(groups.get(keyOf(event)) ?? []), JSON.stringify(event.fields.b)]);
    }
    const wanted = [...groups].map(([key, all]) => [key, all.length, new Set(all.filter((b) => b !== 'null')).size]);
    expect(flow.out.map((row) => [keyOf(row), row.fields.n, row.fields.u]).sort()).toEqual(wanted.sort());
    expect(flow.stage.dropped).toBe(0);
    letters += late.size;
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
  expect(letters).toBeGreaterThan(0);
});

describe('an event that comes after its window has closed', () => {
  async function afterFirstMinute(send) {
    const flow = drive(aggregate({ ...COUNT, lateness: '5s' }), { clock: new VirtualClock(T0 / 1000) });
    flow[send](at(0));
    await flow.advance(64_000);
    flow[send](at(1));
    expect(counts(flow)).toEqual([]);
    await flow.advance(100_000);
    flow[send](at(2), at(3));
    expect(counts(flow)).toEqual(['0:2']);
    return flow;
  }

  it('is a dead letter', async () => {
    const flow = await afterFirstMinute('deliver');
    expect(flow.run.letters).toMatchObject([2, 3].map((time) => ({ subject: at(time), reason: /raise "lateness"/ })));
    expect([flow.stage.failed, drops(flow)]).toEqual([2, {}]);
  });

  it('is dropped and counted if it is live, with one warning', async () => {
    const flow = await afterFirstMinute('emit');
    expect([drops(flow), flow.run.logged]).toEqual([{ late: 2 }, [expect.stringContaining('raise "lateness"')]]);
  });
});

it('lets a topic commit only when the rows of a window, and all before, are stored', async () => {
  const waiting = [];
  const flow = start(
    aggregate(COUNT),
    mapAsync(() => new Promise((stored) => waiting.push(stored)), { concurrency: 5 }),
  );
  const lane = new Lanes().single({ isCaughtUp: () => false, storedBefore: {} });
  const deliveries = [0, 60, 200, 201].map((time) => deliverBy(flow, { lane }, ...Array(100).fill(at(time))));
  const settledAfter = async (store) => {
    store?.();
    await flow.advance(0);
    return deliveries.slice(0, 3).map(({ settled }) => settled);
  };
  expect(await settledAfter()).toEqual([false, false, false]);
  expect(await settledAfter(waiting[1])).toEqual([false, false, false]);
  expect(await settledAfter(waiting[0])).toEqual([true, true, false]);
});

describe.each(['deliver', 'emit'])('wrong dates, from a source that calls %s,', (send) => {
  const MONTH = 2.6e6;
  it.each([
    ['a month ahead, first', 0, [MONTH]],
    ['a month ahead', 5, [MONTH]],
    ['a month ahead, once time is under way', 330, [MONTH, MONTH + 1, MONTH + 2]],
    ['ahead of the clock, however many', 330, Array(500).fill(6e8)],
  ])('make no other event late: %s', async (_, place, wrong) => {
    const flow = drive(aggregate(COUNT), { clock: new VirtualClock(T0 / 1000 + 3 * MONTH * 1000) });
    for (const [index, time] of range(600)
      .toSpliced(place, 0, ...wrong)
      .entries()) {
      flow[send](at(time));
      if (index % 10 === 0) await flow.advance(1000);
    }
    expect(counts(flow).length).toBeGreaterThan(5);
    flow.input.complete();
    expect(counts(flow).slice(0, 10)).toEqual(range(10).map((minute) => `${minute}:60`));
    expect([flow.stage.dropped, flow.stage.failed]).toEqual([0, 0]);
  });
});

it('waits for events that others have overtaken in an operator before it', async () => {
  const slowly = mapAsync((row) => (row.time === T0 ? sleep(50, row) : Promise.resolve(row)), { concurrency: 50 });
  const source = producing(async (outlet) => {
    for (const time of range(600)) await outlet.deliver([at(time)]);
  });
  const rows = [];
  const run = await runToEnd(source.pipe(slowly, aggregate(COUNT), collecting(rows)));
  expect([rows.map(({ n }) => n), run.letters]).toEqual([Array(10).fill(60), []]);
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
    ['a source that is held up leaves it open', { isWaiting: true }, []],
    ['a slow file leaves it open', { progress: { done: 1, total: 2 } }, []],
    ['a file whose events wait in a queue leaves it open', { progress: { done: 2, total: 2 } }, []],
  ])('%s', async (_, source, wanted) => {
    const flow = counting();
    deliverBy(flow, { input: 'pipe', lane: lanesOf(source).current[0] }, at(30));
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
    const delivery = deliverBy(flow, { lane: new Lanes().single({ isCaughtUp: () => true, storedBefore: {} }) }, at(0));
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

  it('input that can wait ends the run', () => {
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
      const isRepeat = entry.next <= topic[p].read;
      topic[p].read = Math.max(topic[p].read, entry.next);
      const ticket = new Ticket(() => (entry.isSettled = true), { lane: lanes.current[p], isRepeat });
      deliveries.push(entry);
      ticket.take();
      under(ticket, () =>
        Array(100)
          .fill(at(topic[p].times[entry.next - 1]))
          .forEach((row) => flow.input.next(row)),
      );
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
    expect(flow.run.letters).toEqual([]);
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
      const topic = all.map(() => ({ times: [], committed: 0, read: 0, note: {} }));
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
        wanted.set(minute, (wanted.get(minute) ?? 0) + 100);
      }
      expect(table).toEqual(wanted);
    });
    fc.assert(property, { seed: 2, numRuns: 50 });
  });

  it('forgets what a rewound lane gave, and has a lane that is ahead wait when keys run short', () => {
    const flow = counting({ max_keys: 4 });
    const lanes = new Lanes();
    const fresh = () => (
      lanes.rewind([0, 1].map(() => ({ of: lanes, isCaughtUp: () => false, storedBefore: {} }))),
      lanes.current
    );
    const send = (lane, ...times) => deliverBy(flow, { lane }, ...times.flatMap((time) => Array(100).fill(at(time))));
    const old = fresh();
    send(old[0], 0, 100, 200);
    expect(old.map((lane) => lanes.isAhead(lane))).toEqual([true, false]);
    const [first, second] = fresh();
    send(old[0], 1);
    send(first, 0, 100);
    send(second, 5, 100);
    send(second, 101);
    expect([counts(flow), drops(flow)]).toEqual([['0:200'], { 'read twice': 100 }]);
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

describe('as a command', () => {
  const hour = (step) =>
    range(3600 / step)
      .map((n) => `{"time":"${new Date(T0 / 1000 + n * step * 1000).toISOString()}"}\n`)
      .join('');
  const pipeline = (paths, more = '') => `streams:
    s:
      source: { jsonl: { paths: ${paths}, types: [row] } }
      operators: [aggregate: { every: 1m, count: n${more} }]
      sinks: [jsonl]`;
  const total = ({ out }) => parseLines(out).reduce((sum, { n }) => sum + n, 0);

  it('counts files that cover the same time, and past its bound makes dead letters of what is late', async () => {
    const files = { 'a.jsonl': hour(1), 'b.jsonl': hour(30) };
    const user = project({
      ...files,
      'p.yaml': pipeline('[a.jsonl, b.jsonl]'),
      'q.yaml': pipeline('[a.jsonl, b.jsonl]', ', max_keys: 50'),
    });
    const [whole, bounded] = await Promise.all([user.weir('run', 'p.yaml'), user.weir('run', 'q.yaml')]);
    expect([whole.code, parseLines(whole.out).map(({ n }) => n)]).toEqual([0, Array(60).fill(62)]);
    const letters = parseLines(readFileSync(join(user.folder, 'weir-data/dead-letters/q.jsonl'), 'utf8'));
    expect([bounded.code, total(bounded), letters.length]).toEqual([1, 3700, 20]);
  });

  it('gives the open windows of a pipe on SIGTERM, and saves none', async () => {
    const user = project({ 'p.yaml': pipeline("['-']") });
    for (let run = 0; run < 2; run++) {
      const running = startWeir(['run', 'p.yaml'], { cwd: user.folder });
      running.stdin.write(`${hour(1)}not JSON\n`);
      await expect.poll(() => running.output.err).toContain('standard input:3601');
      running.kill('SIGTERM');
      expect(total(await running.ended)).toBe(3600);
    }
  });
});

it.each([
  ['{ avg: { n: time }, every: 1m }', "times can't be added up"],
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
