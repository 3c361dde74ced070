import { currentTicket, sourceWaits, under, type HoldKind } from './ticket.js';

export interface Hold {
  /** Whether the event's source waits for it. If not, a full queue should shed it. */
  readonly sourceWaits: boolean;
  /** Calls `deliver` so that what it emits counts as the held event's result. */
  emit(deliver: () => void): void;
  /** Declares the event dealt with. A hold that is never released leaves its source's position uncommitted. */
  release(): void;
}

/** Call this while an event is being delivered, to keep it past that call: in a queue, a fetch or a batch. */
export const hold = (): Hold => holdAs('kept');

/** `hold` for a queue that empties by itself, as a limiter's does. Its source waits for as long as that takes. */
export const holdInQueue = (): Hold => holdAs('queue');

/** `hold` for a stage that keeps only a figure of the event, as a count does. The source reads on, and commits later. */
export const holdPosition = (): Hold => holdAs('position');

function holdAs(kind: HoldKind): Hold {
  let ticket = currentTicket();
  ticket?.take(kind);
  return {
    sourceWaits: sourceWaits(),
    emit: (deliver) => under(ticket, deliver),
    release() {
      const held = ticket;
      ticket = undefined;
      if (!held?.isAbandoned) held?.release(kind);
    },
  };
}
