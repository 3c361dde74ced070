import type { Commits } from './commits.js';
import type { Lane } from './lanes.js';

/**
 * Why a stage holds a ticket. The first two count towards back-pressure, and the others only delay the commit.
 *
 * - `queue`: the event is in a queue that empties by itself.
 * - `kept`: it may be waiting for later events, so its source goes on if nothing else moves.
 * - `position`: the stage has kept only a figure of it, such as a count.
 * - `batch`: it is among the few events that a sink writes when their time is up.
 */
export type HoldKind = 'queue' | 'kept' | 'position' | 'batch';

/**
 * What becomes of input that a run leaves unfinished. `live` events and a `pipe`'s are gone. A later run reads a `file`
 * again from its start, and a source with a `position` from its last commit.
 */
export type InputKind = 'live' | 'pipe' | 'file' | 'position';

/** A source that can wait, as the stages after it see it. */
export interface Origin {
  readonly commits: Commits;
  /** Gives a test of whether all that has been delivered by now has left the operators' queues. */
  barrier(): () => boolean;
  /** Delivers an event that has lost its ticket in RxJS operators, so that it counts towards back-pressure again. */
  adopt(deliver: () => void): void;
  readonly isFull: boolean;
}

export interface TicketOptions {
  input?: InputKind | undefined;
  origins?: readonly Origin[] | undefined;
  lane?: Lane | undefined;
  /** An earlier run, or another member of the group, has read these events before. */
  isRepeat?: boolean | undefined;
  /** These are rows of open windows, which a later run gives again with all their events. */
  isPartial?: boolean | undefined;
  /** Once this aborts the sinks take no more, so only they may release the ticket. */
  abandoned?: AbortSignal | undefined;
  onRelease?: (() => void) | undefined;
  /** Counts the `batch` holds on all of a source's tickets. */
  batched?: { count: number } | undefined;
}

/**
 * Covers one delivery of a source's events. It is settled once nothing holds it: each event was stored, dropped on
 * purpose or written to the dead letters. Delivery is synchronous, so the current ticket is simply a variable.
 */
export class Ticket {
  readonly holds: Record<HoldKind, number> = { queue: 0, kept: 0, position: 0, batch: 0 };
  /** Whether a source waits for it. A full queue sheds only the events of other tickets. */
  readonly isAwaited: boolean;

  constructor(
    private readonly onSettled?: () => void,
    readonly options: TicketOptions = {},
    /** Called in the same step as the commit, for state that is saved together with the source's position. */
    readonly atCommit: (() => void)[] = [],
  ) {
    this.isAwaited = onSettled !== undefined;
  }

  /** Whether its events count towards back-pressure. */
  get isInFlight(): boolean {
    return this.holds.queue + this.holds.kept > 0;
  }

  get isAbandoned(): boolean {
    return this.options.abandoned?.aborted ?? false;
  }

  take(kind: HoldKind = 'queue'): void {
    this.holds[kind]++;
    if (kind === 'batch' && this.options.batched) this.options.batched.count++;
  }

  release(kind: HoldKind = 'queue'): void {
    this.holds[kind]--;
    if (kind === 'batch' && this.options.batched) this.options.batched.count--;
    if (!this.isInFlight && this.holds.position + this.holds.batch === 0) this.onSettled?.();
    this.options.onRelease?.();
  }
}

/** For events that stem from several tickets: holding it holds them all. The first says where the events come from. */
export class JointTicket extends Ticket {
  override readonly isAwaited: boolean;

  constructor(private readonly parts: readonly [Ticket, ...Ticket[]]) {
    const origins = [...new Set(parts.flatMap(({ options }) => options.origins ?? []))];
    const abandoned = parts.find(({ options }) => options.abandoned)?.options.abandoned;
    const { options, atCommit } = parts[0];
    super(undefined, { ...options, origins, abandoned }, atCommit);
    this.isAwaited = parts.some((part) => part.isAwaited);
  }

  override take(kind?: HoldKind): void {
    for (const part of this.parts) part.take(kind);
  }

  override release(kind?: HoldKind): void {
    for (const part of this.parts) part.release(kind);
  }
}

let current: Ticket | undefined;

/** Undefined for an event that comes from no source, but from a program's own Observable. */
export function currentTicket(): Ticket | undefined {
  return current;
}

/** Whether the event being delivered comes from a source that waits. A full queue sheds only the others. */
export function sourceWaits(): boolean {
  return current?.isAwaited ?? false;
}

export function under(ticket: Ticket | undefined, deliver: () => void): void {
  const outer = current;
  current = ticket;
  try {
    deliver();
  } finally {
    current = outer;
  }
}
