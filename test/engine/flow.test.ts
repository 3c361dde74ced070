import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { connect, filter, map, merge, pipe, share } from 'rxjs';
import { describe, expect, it } from 'vitest';
import { withinRun } from '../../engine/run.js';
import { defineOperator, defineSink, defineSource } from '../../engine/component.js';
import { RejectedError, UnavailableError, WeirError } from '../../base/errors.js';
import { fanOut } from '../../engine/branches.js';
import { mapAsync } from '../../engine/map-async.js';
import { transform } from '../../engine/transform.js';
import { rateLimit } from '../../operators/rate-limit.js';
import { VirtualClock } from '../../base/virtual-clock.js';
import { testRun } from '../support/engine.js';
import { sighting } from '../support/events.js';

const spec = { summary: '', options: {}, example: {} };
const source = (run) =>
  defineSource({ ...spec, name: 'source', gives: ['sighting'], run: (_, outlet) => run(outlet) })();
const sink = (write, options = {}, opened = () => {}) =>
  defineSink({ ...spec, name: 'sink', takes: ['sighting'], open: () => (opened(), { write }) })(options);
const range = (from, count) => Array.from({ length: count }, (_, i) => from + i);
const never = () => new Promise(() => {});
const aborted = (signal) => new Promise((done) => signal.addEventListener('abort', done));
const stageOf = (run, id) => run.stages.find((stage) => stage.id === id);
const execute = (run, ...sinks) => withinRun(run, () => run.execute(merge(...sinks)));

/** A source that can wait, with the position that it has committed. */
function file(total, slice = 100) {
  const state = { committed: 0 };
  const events = source(async (outlet) => {
    for (let at = 0; at < total && !outlet.signal.aborted; at += slice) {
      const events = range(at, slice).map((id) => ({ ...sighting(0), id }));
      await outlet.deliver(events, () => (state.committed = at + slice));
    }
    await outlet.settled();
  });
  return Object.assign(state, { events });
}

function collector(options) {
  const ids = [];
  return { ids, sink: sink(async (events) => void events.forEach(({ id }) => ids.push(id)), options) };
}

/** Moves a virtual clock on until the run has ended. */
async function playOut(run, execution) {
  let ended = false;
  const result = execution
    .then(
      () => undefined,
      (error) => error,
    )
    .finally(() => (ended = true));
  while (!ended) {
    await setImmediate();
    run.clock.advance(250);
  }
  return result;
}

describe('tickets', () => {
  it('commit only what every branch has stored', async () => {
    const input = file(1000);
    const events = input.events.pipe(share());
    const [fast, stored] = [collector(), []];
    const slow = async (batch) => {
      await sleep(1);
      expect(input.committed).toBeLessThanOrEqual(stored.length);
      stored.push(...batch);
    };
    await execute(testRun(), events.pipe(fast.sink), events.pipe(sink(slow, { batch_rows: 70 })));
    expect([input.committed, stored.length]).toEqual([1000, 1000]);
    expect(fast.ids).toEqual(range(0, 1000));
  });

  it('make a file source wait for a stalled sink, and lose nothing', async () => {
    const [run, input] = [testRun(), file(300_000, 1000)];
    let [resume, stored] = [undefined, 0];
    const stall = new Promise((done) => (resume = done));
    const execution = execute(
      run,
      input.events.pipe(sink(async (batch) => void (await stall, (stored += batch.length)))),
    );
    await expect.poll(() => stageOf(run, 'sink').queued).toBeGreaterThan(75_000);
    await sleep(100);
    expect(stageOf(run, 'source').out).toBeLessThan(85_000);
    expect(input.committed).toBe(0);
    resume();
    await execution;
    expect([stored, input.committed, stageOf(run, 'sink').dropped]).toEqual([300_000, 300_000, 0]);
  });

  it("don't wait for a sparse branch's batch timer", async () => {
    const [input, sparse] = [file(200_000, 1000), collector({ batch_time: '1h' })];
    await execute(
      testRun(),
      input.events.pipe(
        filter(({ id }) => id % 50_000 === 0),
        sparse.sink,
      ),
    );
    expect(sparse.ids).toEqual([0, 50_000, 100_000, 150_000]);
  });

  it("don't cut a sparse branch into small batches when a busy one makes the source wait", async () => {
    const [run, input, batches] = [testRun({ clock: new VirtualClock() }), file(300_000, 1000), []];
    const sparse = sink(async (batch) => void batches.push(batch.length), { batch_time: '1h' });
    const branches = fanOut(
      sink(() => setImmediate()),
      pipe(
        filter(({ id }) => id % 1000 === 0),
        sparse,
      ),
    );
    await execute(run, input.events.pipe(branches));
    expect([batches, input.committed]).toEqual([[300], 300_000]);
  });

  it('follow events through mapAsync', async () => {
    const [input, output] = [file(500), collector()];
    const work = async (event) => {
      await sleep(event.id % 3);
      expect(input.committed).toBeLessThanOrEqual(output.ids.length);
      return event;
    };
    await execute(testRun(), input.events.pipe(mapAsync(work, { concurrency: 20, queue: 1 }), output.sink));
    expect(output.ids.toSorted((a, b) => a - b)).toEqual(range(0, 500));
  });
});

describe('live events', () => {
  it('are shed and counted by the stalled branch alone', async () => {
    const run = testRun({ clock: new VirtualClock() });
    const events = source(async (outlet) => range(0, 5000).forEach((n) => outlet.emit(sighting(n)))).pipe(share());
    const fast = collector();
    const execution = execute(run, events.pipe(fast.sink), events.pipe(sink(never, { queue_bytes: 256_000 })));
    await expect.poll(() => fast.ids.length).toBe(5000);
    expect(stageOf(run, 'sink-2')).toMatchObject({ in: 5000, queued: 1000, dropped: 4000 });

    run.stop();
    const stoppedAt = run.clock.now();
    expect(await playOut(run, execution)).toBeUndefined();
    expect(run.clock.now() - stoppedAt).toBeLessThan(10_000);
    expect(run.letters).toHaveLength(1000);
  });
});

describe('a stop', () => {
  it('flushes the sinks, with what a source emits as it ends', async () => {
    const [run, output] = [testRun(), collector({ batch_time: '1h' })];
    const events = source(async (outlet) => {
      outlet.emit(sighting(1));
      outlet.signal.addEventListener('abort', () => outlet.emit(sighting(2)));
      run.stop();
    });
    await execute(run, events.pipe(output.sink));
    expect(output.ids).toEqual([1, 2]);
  });

  it('commits nothing that an operator finishes after the sinks have left', async () => {
    const [run, input] = [testRun(), file(100)];
    // The first branch keeps the shared part subscribed while its sink drains.
    const branches = connect((events) => merge(events.pipe(sink(() => sleep(50))), events.pipe(collector().sink)));
    const passFirst = mapAsync(async (event) => (event.id > 0 && (await sleep(5), run.stop()), event), {
      concurrency: 100,
    });
    await execute(run, input.events.pipe(passFirst, branches));
    expect([stageOf(run, 'sink').out, input.committed]).toEqual([1, 0]);
  });

  it.each([
    ['a file', { progress: { done: 0, total: 1 } }, undefined, [2]],
    ['a source with a position', {}, () => {}, [2]],
    ['a pipe that shows progress', { progress: { done: 0, total: 1, isPipe: true } }, () => {}, [1, 2, 3]],
    ['a pipe', {}, undefined, [1, 2, 3]],
  ])('makes dead letters only of unwritten events that are gone otherwise: %s', async (_, about, commit, wanted) => {
    const run = testRun({ clock: new VirtualClock() });
    const events = source(async (outlet) => {
      Object.assign(stageOf(run, 'source'), about);
      await outlet.deliver([sighting(1)], commit);
      outlet.emit(sighting(2));
      await outlet.deliver([sighting(3)], commit);
      run.stop();
    });
    await playOut(run, execute(run, events.pipe(sink(never))));
    expect(run.letters.map(({ subject }) => subject.id)).toEqual(wanted);
  });

  it('abandons queued work uncommitted', async () => {
    const [run, input, output] = [testRun(), file(300), collector()];
    const execution = execute(run, input.events.pipe(rateLimit({ rate: '1/h', burst: 150 }), output.sink));
    await expect.poll(() => output.ids.length).toBe(150);
    run.stop();
    await execution;
    expect(input.committed).toBe(100);
  });
});

describe('failures', () => {
  it('of a bare RxJS operator end the run with nothing committed', async () => {
    const input = file(100);
    const events = input.events.pipe(
      map((event) => (event.id === 50 ? event.no.such : event)),
      mapAsync(async (event) => event),
    );
    await expect(execute(testRun(), events.pipe(collector().sink))).rejects.toThrow(TypeError);
    expect(input.committed).toBe(0);
  });

  it('send the event that an operator threw on to the dead letters, while the rest flows', async () => {
    const [run, input, output] = [testRun(), file(100), collector()];
    const check = (event) => {
      if (event.id % 40 === 7) throw new Error('unlucky');
      return event;
    };
    const picky = defineOperator({ ...spec, name: 'picky', create: () => transform(check) });
    const later = mapAsync(async (event) => check({ ...event, id: event.id + 1 }) && event);
    await execute(run, input.events.pipe(picky(), later, output.sink));
    expect(run.letters.map(({ stage, reason, subject }) => `${stage} ${reason} ${subject.id}`)).toEqual([
      ...[7, 47, 87].map((id) => `picky unlucky ${id}`),
      ...[6, 46, 86].map((id) => `map-async unlucky ${id}`),
    ]);
    expect(stageOf(run, 'picky')).toMatchObject({ in: 100, out: 97, failed: 3 });
    expect([output.ids.length, input.committed]).toEqual([94, 100]);
  });

  it('isolate the event that a sink rejects', async () => {
    const [run, stored] = [testRun(), []];
    const write = async (batch) => {
      if (batch.some(({ id }) => id === 33)) throw new RejectedError('too odd');
      stored.push(...batch);
    };
    await execute(run, file(100).events.pipe(sink(write)));
    expect(run.letters).toMatchObject([{ reason: 'too odd', subject: { id: 33 } }]);
    expect(stored).toHaveLength(99);
  });

  it('reopen a sink that crashed, and write its batch again', async () => {
    const [run, stored] = [testRun({ clock: new VirtualClock() }), []];
    let opened = 0;
    const write = async (batch) =>
      void (opened < 4 ? await Promise.reject(new Error('broken')) : stored.push(...batch));
    await playOut(run, execute(run, file(100).events.pipe(sink(write, {}, () => opened++))));
    expect(stored).toHaveLength(100);
    expect(run.logged).toEqual([0.25, 0.5, 1].map((s) => `sink: broken; trying again in ${s} s`));
  });

  it.each([
    ['source', () => source(() => Promise.reject(new Error('broken'))).pipe(collector().sink)],
    ['sink', () => file(100).events.pipe(sink(() => Promise.reject(new Error('broken'))))],
  ])('end the run with the cause when a %s keeps crashing', async (name, pipeline) => {
    const run = testRun({ clock: new VirtualClock(), restartsPerHour: 3 });
    const error = await playOut(run, execute(run, pipeline()));
    expect(error.message).toBe(`${name} failed 4 times within an hour: broken`);
  });

  it('forgive crashes that lie more than an hour apart', async () => {
    const run = testRun({ clock: new VirtualClock(), restartsPerHour: 1 });
    let starts = 0;
    const events = source(async () => {
      run.clock.advance(3_600_000);
      if (++starts < 5) throw new Error('broken');
    });
    expect(await playOut(run, execute(run, events.pipe(collector().sink)))).toBeUndefined();
    expect(starts).toBe(5);
  });

  it('wait without limit for what is only unavailable', async () => {
    const [run, input] = [testRun({ clock: new VirtualClock(), restartsPerHour: 0 }), file(100)];
    let tries = 0;
    const write = async () => void (++tries < 30 && (await Promise.reject(new UnavailableError('away'))));
    expect(await playOut(run, execute(run, input.events.pipe(sink(write))))).toBeUndefined();
    expect(input.committed).toBe(100);
  });

  it('start no source when a sink cannot open', async () => {
    let hasStarted = false;
    const events = source((outlet) => ((hasStarted = true), aborted(outlet.signal)));
    const refuse = () => {
      throw new WeirError('no such folder');
    };
    const run = testRun();
    await setImmediate();
    await expect(execute(run, events.pipe(sink(never, {}, refuse)))).rejects.toThrow('no such folder');
    expect(hasStarted).toBe(false);
  });

  it('commit nothing when a dead letter cannot be written', async () => {
    const write = () => {
      throw new WeirError('disk full');
    };
    const [run, input] = [testRun({ deadLetters: { path: '', write } }), file(100)];
    const events = input.events.pipe(mapAsync(() => Promise.reject(new Error('unlucky'))));
    await expect(execute(run, events.pipe(collector().sink))).rejects.toThrow('disk full');
    expect(input.committed).toBe(0);
  });
});
