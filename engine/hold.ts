import { noteHold } from './flow/observed.js';
import { currentTicket, JointTicket, sourceWaits, Ticket, under, type Grip } from './ticket.js';

export interface Hold {
  /** Whether the event's source waits for it. If not, a full queue should shed it. */
  readonly sourceWaits: boolean;
  /** Calls `deliver` so that what it emits counts as the held event's result. */
  emit(deliver: () => void): void;
  /** Declares the event dealt with. A hold that is never released leaves its source's position uncommitted. */
  release(): void;
}

/** Call this while an event is being delivered, to keep it past that call: in a queue, a fetch or a batch. */
export const hold = (): Hold => holdWith('kept');

/** `hold` for a queue that empties by itself, as a limiter's does. Its source waits for as long as that takes. */
export const holdInQueue = (): Hold => holdWith('queue');

/** `hold` for a stage that keeps only a figure of the event, as a count does. The source reads on, and commits later. */
export const holdPosition = (): Hold => holdWith('position');

function holdWith(grip: Grip): Hold {
  let ticket = currentTicket();
  let noteRelease = noteHold();
  ticket?.take(grip);
  return {
    sourceWaits: sourceWaits(),
    emit: (deliver) => under(ticket, deliver),
    release() {
      const held = ticket;
      noteRelease?.();
      ticket = noteRelease = undefined;
      if (!held?.isAbandoned) held?.release(grip);
    },
  };
}

/**
 * Emits events that stem from no one event, as from a timer, so that no queue sheds them. Calls `onStored` once they are
 * stored, dropped on purpose or in the dead letters. During a delivery, that event's source waits for them too.
 */
export function emitTracked(deliver: () => void, onStored: () => void, abandoned: AbortSignal): void {
  const own = new Ticket(onStored, { abandoned });
  const outer = currentTicket();
  own.take();
  under(outer ? new JointTicket([outer, own]) : own, deliver);
  if (!abandoned.aborted) own.release();
}
