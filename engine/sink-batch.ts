import type { HoldKind, Ticket } from './ticket.js';

/** The events of one write, and the holds on their tickets. */
export class Batch<Event> {
  readonly events: Event[] = [];
  /** Those of them that no later run can read again. */
  readonly irreplaceable: Event[] = [];
  bytes = 0;
  isDue = false;
  /** Some of its events count towards back-pressure. */
  isBlocking = false;
  private readonly holds: { ticket: Ticket; kind: HoldKind }[] = [];

  add(event: Event, bytes: number, ticket: Ticket | undefined, kind: HoldKind): void {
    const input = ticket?.options.input;
    this.events.push(event);
    this.bytes += bytes;
    if (input !== 'file' && input !== 'position') this.irreplaceable.push(event);
    const last = this.holds.at(-1);
    if (!ticket || (last?.ticket === ticket && last.kind === kind)) return;
    ticket.take(kind);
    this.holds.push({ ticket, kind });
    if (kind === 'queue') this.isBlocking = true;
  }

  release(): void {
    for (const { ticket, kind } of this.holds) ticket.release(kind);
  }
}
