import { performance, type EventLoopUtilization } from 'node:perf_hooks';
import { CRAWL_LIMITS, type CrawlLimit } from '../dht-limits.js';
import type { Bottleneck, RunStatus } from './run-status.js';

export interface StageCounts {
  in: number;
  out: number;
  queued: number;
  /** Dropped from a full queue. */
  shed: number;
}

export interface Sample {
  time: number;
  loop: EventLoopUtilization;
  stages: Map<string, StageCounts>;
}

/** A sink holds a batch for a second or so, which is no delay. */
const JUDGED_SAMPLES = 10;
const LONG_WAIT_SECONDS = 3;
const BUSY_SHARE = 0.9;

/** The stage that sets a run's pace, if any does. A queue backs up behind a slow stage, so the last such is to blame. */
export function findBottleneck(
  { stages, alerts }: Pick<RunStatus, 'stages' | 'alerts'>,
  samples: readonly Sample[],
): Bottleneck | undefined {
  const blocking = alerts.findLast(({ stopsWork }) => stopsWork);
  if (blocking) return { stage: blocking.stage, cause: blocking.name, explanation: blocking.problem };
  const judged = samples.slice(-JUDGED_SAMPLES - 1);
  const lagging = stages.flatMap(({ id }) => lagOf(id, judged) ?? []);
  const isSink = ({ stage }: Bottleneck): boolean => stages.some(({ id, role }) => id === stage && role === 'sink');
  // A crawl keeps its queues full on purpose, and knows better what it waits for.
  const crawl = stages.findLast(({ figures }) => Object.hasOwn(CRAWL_LIMITS, figures.limited_by ?? ''));
  const limit = crawl?.figures.limited_by as CrawlLimit;
  return (
    lagging.findLast(isSink) ??
    (crawl && { stage: crawl.id, cause: limit, explanation: CRAWL_LIMITS[limit] }) ??
    lagging.at(-1) ??
    busyProcess(judged)
  );
}

function lagOf(stage: string, samples: readonly Sample[]): Bottleneck | undefined {
  const counts = samples.flatMap(({ stages }) => stages.get(stage) ?? []);
  const [first, last] = [counts[0], counts.at(-1)];
  if (!first || !last) return undefined;
  const number = (value: number): string => Math.round(value).toLocaleString('en');
  if (last.shed > first.shed) {
    const explanation = `Its queue is full, and it has just dropped ${number(last.shed - first.shed)} events.`;
    return { stage, cause: 'queue full', explanation };
  }
  const least = Math.min(...counts.map(({ queued }) => queued));
  const leftPerSecond = (last.in - last.queued - (first.in - first.queued)) / JUDGED_SAMPLES;
  if (counts.length <= JUDGED_SAMPLES || least <= leftPerSecond * LONG_WAIT_SECONDS || least === 0) return undefined;
  const wait = leftPerSecond > 0 ? `for about ${number(last.queued / leftPerSecond)} s` : 'and none has left lately';
  return { stage, cause: 'queue', explanation: `${number(last.queued)} events wait in it, ${wait}.` };
}

function busyProcess(samples: readonly Sample[]): Bottleneck | undefined {
  const [first, last] = [samples[0], samples.at(-1)];
  if (!first || !last || first === last) return undefined;
  if (performance.eventLoopUtilization(last.loop, first.loop).utilization < BUSY_SHARE) return undefined;
  return { stage: '', cause: 'cpu', explanation: 'The process is busy all the time, and its stages share one core.' };
}
