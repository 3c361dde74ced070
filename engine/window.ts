import Denque from 'denque';
import { Ticket, under } from './ticket.js';

/** How much a source may have uncommitted before it waits: about 65,000 sightings. */
export const WINDOW_BYTES = 16 * 2 ** 20;
/** Keeps the number of tickets bounded when they cover no event. */
const TICKET_BYTES = 256;

interface Entry {
  bytes: number;
  settled: boolean;
  commit: (() => void) | undefined;
}

/** A source's tickets in order. Each is committed once it and all before it are settled. */
export class TicketWindow {
  private readonly entries = new Denque<Entry>();
  private bytes = 0;

  constructor(
    private readonly onCommitted: () => void,
    private readonly abandoned: AbortSignal,
  ) {}

  get isFull(): boolean {
    return this.bytes >= WINDOW_BYTES;
  }

  get isEmpty(): boolean {
    return this.entries.isEmpty();
  }

  /** Runs `deliver` under a new ticket. */
  cover(bytes: number, deliver: () => void, commit?: () => void): void {
    const entry: Entry = { bytes: bytes + TICKET_BYTES, settled: false, commit };
    this.entries.push(entry);
    this.bytes += entry.bytes;
    const ticket = new Ticket(() => {
      entry.settled = true;
      this.commitSettled();
    }, this.abandoned);
    ticket.take();
    under(ticket, deliver);
    // After a stop in mid-delivery, the later events reached no sink.
    if (!this.abandoned.aborted) ticket.release();
  }

  private commitSettled(): void {
    for (let first = this.entries.peekFront(); first?.settled; first = this.entries.peekFront()) {
      this.entries.shift();
      this.bytes -= first.bytes;
      first.commit?.();
    }
    this.onCommitted();
  }
}
