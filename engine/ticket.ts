/**
 * Covers a run of a source's events. It is settled once nothing holds it: each event was stored, dropped on purpose or
 * written to the dead letters. Delivery is synchronous, so the current ticket is simply a variable.
 */
export class Ticket {
  private holds = 0;

  constructor(
    private readonly onSettled?: () => void,
    /** Once this aborts the sinks take no more, so only they can vouch for an event. */
    readonly abandoned?: AbortSignal,
  ) {}

  take(): void {
    this.holds++;
  }

  release(): void {
    if (--this.holds === 0) this.onSettled?.();
  }
}

/** Stands in for a ticket while a source that can't wait emits, to tell its events from ones that lost theirs. */
export const LIVE = new Ticket();

let current: Ticket | undefined;

export function currentTicket(): Ticket | undefined {
  return current;
}

/** Whether the event being delivered comes from a source that waits. A full queue sheds only the others. */
export function sourceWaits(): boolean {
  return current !== undefined && current !== LIVE;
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

export interface Hold {
  /** Whether the event's source waits for it. If not, a full queue should shed it. */
  readonly sourceWaits: boolean;
  /** Calls `deliver` so that what it emits counts as the held event's result. */
  emit(deliver: () => void): void;
  /** Declares the event dealt with. A hold that is never released leaves its source's position uncommitted. */
  release(): void;
}

/** `hold` for a queue that empties by itself, as a limiter's does. Its source waits for as long as that takes. */
export const holdInQueue = (): Hold => hold();

/** Call this while an event is being delivered, to keep it past that call: in a queue, a fetch or a batch. */
export function hold(): Hold {
  let ticket = current;
  ticket?.take();
  return {
    sourceWaits: sourceWaits(),
    emit: (deliver) => under(ticket, deliver),
    release() {
      const held = ticket;
      ticket = undefined;
      if (!held?.abandoned?.aborted) held?.release();
    },
  };
}
