import type { Lane } from './lanes.js';
import type { Stage } from './stage.js';

/**
 * How a ticket is held. A `queue` empties by itself, so its source waits for it. A `kept` event may wait for later
 * ones, so the source goes on if nothing else moves. `position` delays only the commit, and takes no room.
 * Nor does a `batch`: a sink has the event among a few, which it writes when their time is up.
 */
export type Grip = 'queue' | 'kept' | 'position' | 'batch';

export interface TicketOptions {
  /** Once this aborts the sinks take no more, so only they can vouch for an event. */
  abandoned?: AbortSignal | undefined;
  source?: Stage | undefined;
  lane?: Lane | undefined;
  onRelease?: () => void;
  /** Counts the `batch` grips on all of a source's tickets. */
  batched?: { count: number };
}

/**
 * Covers a run of a source's events. It is settled once nothing holds it: each event was stored, dropped on purpose or
 * written to the dead letters. Delivery is synchronous, so the current ticket is simply a variable.
 */
export class Ticket {
  readonly grips: Record<Grip, number> = { queue: 0, kept: 0, position: 0, batch: 0 };
  /** Whether a source waits for it. A live source's ticket only tells its events from ones that lost theirs. */
  readonly isAwaited: boolean;

  constructor(
    private readonly onSettled?: () => void,
    readonly options: TicketOptions = {},
  ) {
    this.isAwaited = onSettled !== undefined;
  }

  get takesRoom(): boolean {
    return this.grips.queue + this.grips.kept > 0;
  }

  get isAbandoned(): boolean {
    return this.options.abandoned?.aborted ?? false;
  }

  take(grip: Grip = 'queue'): void {
    this.grips[grip]++;
    if (grip === 'batch' && this.options.batched) this.options.batched.count++;
  }

  release(grip: Grip = 'queue'): void {
    this.grips[grip]--;
    if (grip === 'batch' && this.options.batched) this.options.batched.count--;
    if (!this.takesRoom && this.grips.position + this.grips.batch === 0) this.onSettled?.();
    this.options.onRelease?.();
  }
}

/** For events that stem from several tickets: holding it holds them all. */
export class JointTicket extends Ticket {
  override readonly isAwaited: boolean;

  constructor(private readonly parts: readonly Ticket[]) {
    const { abandoned, source } = parts.find((part) => part.options.source)?.options ?? {};
    super(undefined, { abandoned, source, lane: parts[0]?.options.lane });
    this.isAwaited = parts.some((part) => part.isAwaited);
  }

  override take(grip?: Grip): void {
    for (const part of this.parts) part.take(grip);
  }

  override release(grip?: Grip): void {
    for (const part of this.parts) part.release(grip);
  }
}

/** The ticket of events that come from no source. */
export const LIVE = new Ticket();

let current: Ticket | undefined;

export function currentTicket(): Ticket | undefined {
  return current;
}

/** The source of the event that is being delivered. */
export function currentSource(): Stage | undefined {
  return current?.options.source;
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
