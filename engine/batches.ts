import { sizeOf, type WeirEvent } from './event.js';
import type { Grip, Ticket } from './ticket.js';

/**
 * Events in the form in which their sink will write them. As objects, they would take several times the memory while
 * they wait, and keep the garbage collector busy.
 */
export interface Pack<Event> {
  /** Gives the bytes that the event now takes, or 0 if it must stay as it is. */
  add(event: Event): number;
  /** The events again, for the dead letters or to find one that is at fault. */
  unpack(): Event[];
}

/** The events of one write, and the holds on their tickets. */
export class Batch<Event extends WeirEvent> {
  /** Those that are not in the pack. */
  readonly events: Event[] = [];
  count = 0;
  bytes = 0;
  /** What `events` take of that. */
  looseBytes = 0;
  isDue = false;
  takesRoom = false;
  private readonly holds: { ticket: Ticket; grip: Grip }[] = [];

  constructor(readonly pack: Pack<Event> | undefined) {}

  /** Gives whether the event was packed. */
  add(event: Event): boolean {
    const packedBytes = this.pack?.add(event);
    const bytes = packedBytes || sizeOf(event);
    this.bytes += bytes;
    this.count++;
    if (packedBytes) return true;
    this.events.push(event);
    this.looseBytes += bytes;
    return false;
  }

  hold(ticket: Ticket, grip: Grip): void {
    const last = this.holds.at(-1);
    if (last?.ticket === ticket && last.grip === grip) return;
    ticket.take(grip);
    this.holds.push({ ticket, grip });
    if (grip === 'queue') this.takesRoom = true;
  }

  release(): void {
    for (const { ticket, grip } of this.holds) ticket.release(grip);
  }

  allEvents(): Event[] {
    return this.pack?.unpack().concat(this.events) ?? this.events;
  }
}
