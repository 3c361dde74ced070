import { Ticket } from '../ticket.js';

/**
 * Events that went into unknown operators with nothing coming out. They may have been dropped, or be kept in a buffer.
 * Their positions stay uncommitted until the gap is closed and all that came out meanwhile is stored.
 */
export class Gap {
  /** Held by what comes out while the gap is open. */
  readonly ticket: Ticket;
  inputs = 0;
  outputs = 0;
  private readonly held: Ticket[] = [];
  private earliest = Infinity;
  private latest = -Infinity;

  constructor(
    private readonly first: unknown,
    firstTicket: Ticket,
    /** What the operators had in hand before the gap. */
    readonly openWork: number,
  ) {
    const { abandoned, source } = firstTicket.options;
    this.ticket = new Ticket(() => this.held.splice(0).forEach((ticket) => ticket.release('position')), {
      abandoned,
      source,
    });
    this.ticket.take('position');
  }

  add(event: unknown, ticket: Ticket): void {
    if (this.held.at(-1) !== ticket) {
      ticket.take('position');
      this.held.push(ticket);
    }
    const time = timeOf(event);
    if (time < this.earliest) this.earliest = time;
    if (time > this.latest) this.latest = time;
  }

  /** Whether `output` is one of the gap's events or a copy of one, and not the result of `input`. */
  gave(output: unknown, input: unknown): boolean {
    const time = timeOf(output);
    if (output === input) return false;
    return output === this.first || (time !== timeOf(input) && time >= this.earliest && time <= this.latest);
  }

  close(): void {
    if (!this.ticket.isAbandoned) this.ticket.release('position');
  }
}

const timeOf = (event: unknown): number => (event as { time?: number } | undefined)?.time ?? NaN;
