import { causeOf } from '../base/errors.js';
import type { WeirEvent } from './event.js';
import { Lanes } from './lanes.js';
import type { MissingFields } from './missing-fields.js';
import type { RunContext } from './context.js';
import type { Pack } from './pack.js';
import type { Stretch } from './pure.js';

export type Role = 'source' | 'operator' | 'sink';

export interface Progress {
  done: number;
  total: number;
  /** The events come at the pace of their own time, as in a replay with a `speed`. */
  isPaced?: boolean;
  /** The total is only what has been read so far, and no later run can read that again. */
  isPipe?: boolean;
}

/** Something that is wrong right now, for the web page and the metrics. */
export interface Alert {
  problem: string;
  remedy: string;
  /** The run can't do its work while this lasts, so it is not ready. */
  stopsWork?: boolean;
}

/** A warning, or why an event failed. */
export interface Incident {
  time: number;
  kind: 'warning' | 'failure';
  text: string;
}

const [KEPT_INCIDENTS, LONGEST_INCIDENT] = [10, 1000];
/** A stage's failures are logged up to this many a minute. All of them reach the dead letters. */
const LOGGED_FAILURES_PER_MINUTE = 100;

/** One component at work in a run: its counters, and its way to the log, the dead letters and shared services. */
export class Stage<Context extends RunContext = RunContext> {
  in = 0;
  out = 0;
  dropped = 0;
  failed = 0;
  /** Events that wait inside the stage. */
  queued = 0;
  /** `dropped` by reason. Reasons are fixed words, never input. */
  readonly drops = new Map<string, number>();
  /** A source that is held up by back-pressure, so its silence says nothing about its input. */
  isWaiting = false;
  /** Set by a source whose input has a size, and so can be read again from its start. */
  progress: Progress | undefined;
  /** Set by `openPosition`. */
  hasSavedPosition = false;
  /** Its events enter RxJS operators that Weir did not make. */
  hasRxjs = false;
  /** Set by a stage whose output has several parts, each in its own order of time. */
  lanes: Lanes | undefined;
  /** Sees the stage's input, if its definition says which fields it reads. */
  missingFields: MissingFields | undefined;
  /** Set for a source whose stream is pure as far as its sink. */
  stretch: Stretch | undefined;
  /** Set by a sink. */
  acceptPack: ((pack: Pack, bytes: number) => void) | undefined;
  /** Further figures for the live display and the metrics, read when they are shown. */
  readonly gauges = new Map<string, () => number | string>();
  /** Checks by name, read when they are shown. Each gives nothing while all is well. */
  readonly alerts = new Map<string, () => Alert | undefined>();
  /** Work that the stage has left for a later run. Unlike the alerts, it is still shown when the run has ended. */
  remainder: Alert | undefined;
  /** The latest few, oldest first. */
  readonly incidents: Incident[] = [];
  private loggedFailures = { minute: 0, count: 0 };

  constructor(
    readonly run: Context,
    /** Unique in the run: `stream/component`. */
    readonly id: string,
    readonly role: Role,
    /** The ids of the stages that feed this one, where a pipeline file says so. */
    readonly inputs: readonly string[],
  ) {}

  drop(reason: string, count = 1): void {
    this.dropped += count;
    this.drops.set(reason, (this.drops.get(reason) ?? 0) + count);
  }

  /** Sends an event, or input that never became one, to the dead letters. The run goes on, and ends with status 1. */
  fail(subject: WeirEvent | string, error: unknown): void {
    const reason = causeOf(error);
    if (this.isWithheld(subject, reason)) return this.drop('blocked');
    this.failed++;
    const minute = Math.floor(this.run.clock.now() / 60_000);
    if (minute !== this.loggedFailures.minute) this.loggedFailures = { minute, count: 0 };
    if (this.loggedFailures.count++ < LOGGED_FAILURES_PER_MINUTE) this.run.log.warn(`${this.id}: ${reason}`);
    this.note('failure', reason);
    this.deadLetter(subject, reason);
  }

  /** Like `fail`, for a caller that has counted and logged a whole group. */
  deadLetter(subject: WeirEvent | string, reason: string): void {
    if (this.isWithheld(subject, reason)) return;
    if (!this.run.setAside({ stage: this.id, reason, subject })) this.drop('dead letters full');
  }

  info(message: string): void {
    this.run.log.info(`${this.id}: ${message}`);
  }

  warn(message: string): void {
    if (this.isWithheld('', message)) message = 'a warning was withheld, since it quotes a blocked name';
    this.run.log.warn(`${this.id}: ${message}`);
    this.note('warning', message);
  }

  private isWithheld(subject: WeirEvent | string, reason: string): boolean {
    return [...this.run.withheldLetters].some((picks) => picks({ stage: this.id, reason, subject }));
  }

  private note(kind: Incident['kind'], text: string): void {
    const incident = { time: this.run.clock.now(), kind, text: text.slice(0, LONGEST_INCIDENT) };
    if (this.incidents.push(incident) > KEPT_INCIDENTS) this.incidents.shift();
  }
}

/** A source that declares no lanes is one lane. */
export function lanesOf(source: Stage): Lanes {
  if (source.lanes) return source.lanes;
  const lanes = (source.lanes = new Lanes());
  const isCaughtUp = (): boolean => !source.isWaiting && (source.progress?.done ?? 0) >= (source.progress?.total ?? 0);
  lanes.single({
    isCaughtUp,
    isFinite: () => !!source.progress && !source.progress.isPaced && !source.progress.isPipe,
  });
  return lanes;
}
