import { setImmediate, setTimeout } from 'node:timers/promises';
import { tap } from 'rxjs';
import { VirtualClock } from '../../base/virtual-clock.js';
import { defineSink } from '../../engine/component.js';
import type { DeadLetter } from '../../engine/dead-letters.js';
import { WeirError } from '../../base/errors.js';
import { eventKinds, sizeOf, type WeirEvent } from '../../engine/event.js';
import { withHolds } from '../../engine/flow.js';
import type { Plan, Step } from '../../engine/plan.js';
import { Run } from '../../engine/run.js';
import { wirePlan } from '../../engine/wire.js';
import type { Arrival } from './compare.js';

const MAX_REAL_SECONDS = 30;
/** What one stream's output may take in memory: about a million sightings. */
const MAX_KEPT_BYTES = 2 ** 28;

export interface Observed {
  /** By stream. */
  arrivals: Map<string, Arrival[]>;
  letters: DeadLetter[];
  /** RxJS operators ended early or threw, which is reason enough for input to stay uncommitted. */
  isCutShort?: boolean;
}

const discard = defineSink({
  name: 'expect',
  summary: 'Stands in for the sinks of a stream under test.',
  takes: eventKinds,
  options: {},
  example: {},
  open: () => ({ write: () => Promise.resolve() }),
}).definition;

/** Runs a plan offline and without its sinks, on a clock that starts at `start` and jumps from timer to timer. */
export async function runVirtually(plan: Plan, start: number): Promise<Observed> {
  const observed: Observed = { arrivals: new Map(), letters: [] };
  const clock = new VirtualClock(start);
  const silent = { info: () => undefined, warn: () => undefined };
  const deadLetters = { path: 'the test report', write: (letter: DeadLetter) => observed.letters.push(letter) > 0 };
  // A crash would only repeat itself.
  const settings = { name: plan.name, offline: true, dry: true, restartsPerHour: 0 };
  const run = new Run({ ...settings, clock, log: silent, deadLetters });

  const recorderFor = (stream: string): Step => {
    const arrivals: Arrival[] = [];
    let bytes = 0;
    observed.arrivals.set(stream, arrivals);
    const record = (event: WeirEvent): void => {
      bytes += sizeOf(event);
      if (bytes > MAX_KEPT_BYTES)
        throw new WeirError(`${stream} gave more than the 256 MiB of events that a case keeps`);
      arrivals.push({ event, at: clock.now() - start });
    };
    return {
      definition: {
        ...discard,
        attach: (options, stage, input) => discard.attach(options, stage, input.pipe(withHolds(tap(record)))),
      },
      options: discard.schema.parse({ queue_bytes: MAX_KEPT_BYTES }),
    };
  };
  const streams = plan.streams.map((stream) => ({ ...stream, sinks: [recorderFor(stream.name)] }));
  await driveClock(run, clock, run.execute(wirePlan({ ...plan, streams }, run)));
  return { ...observed, isCutShort: run.isCutShort };
}

async function driveClock(run: Run, clock: VirtualClock, work: Promise<void>): Promise<void> {
  const deadline = performance.now() + MAX_REAL_SECONDS * 1000;
  let hasEnded = false;
  const ended = (): boolean => (hasEnded = true);
  work.then(ended, ended);
  for (await setImmediate(); !hasEnded; await setImmediate()) {
    const isOverdue = performance.now() > deadline;
    if (isOverdue) run.fail(new WeirError(`the case had not ended after ${MAX_REAL_SECONDS} s of real time`));
    const wait = clock.untilNext();
    // Reading a file takes no virtual time, or a time-out would always win against it.
    const isReading =
      !isOverdue && process.getActiveResourcesInfo().some((kind) => /^(FS|Close|FileHandle).*Req/.test(kind));
    if (wait === undefined || isReading) await setTimeout(1);
    else clock.advance(wait);
  }
  return work;
}
