import type { WeirEvent } from './event.js';
import type { Pack, Packer } from './pack.js';
import type { HoldKind, Ticket } from './ticket.js';

/** So few that they die young, and that one pack fits any proxy's limit on a request. */
const EVENTS_PER_PACK = 500;

/** The events of one write, and the holds on their tickets. The packs are written first. */
export class Batch<Event extends WeirEvent> {
  readonly packs: Pack[] = [];
  /** Those of its events that no later run can read again. */
  readonly irreplaceable: Event[] = [];
  count = 0;
  bytes = 0;
  isDue = false;
  /** Some of its events count towards back-pressure. */
  isBlocking = false;
  private left: Event[] = [];
  private fresh: Event[] = [];
  /** No later event may overtake those that could not be packed. */
  private hasFailedToPack = false;
  private readonly holds: { ticket: Ticket; kind: HoldKind }[] = [];

  /** Those that are in no pack. */
  get events(): Event[] {
    return this.left.concat(this.fresh);
  }

  add(event: Event, bytes: number, ticket: Ticket | undefined, kind: HoldKind): void {
    const input = ticket?.options.input;
    this.fresh.push(event);
    if (input !== 'file' && input !== 'position') this.irreplaceable.push(event);
    this.hold(1, bytes, ticket, kind);
  }

  addPack(pack: Pack, bytes: number, ticket: Ticket | undefined, kind: HoldKind): void {
    this.packs.push(pack);
    this.hold(pack.count, bytes, ticket, kind);
  }

  /** Packs the events that have come since the last time, while there are at least `fewest`. */
  pack(packer: Packer, fewest = EVENTS_PER_PACK): void {
    while (this.fresh.length >= fewest && !this.hasFailedToPack) {
      const events = this.fresh.splice(0, EVENTS_PER_PACK);
      try {
        const { content, left = [] } = packer(events);
        if (left.length < events.length) this.packs.push({ count: events.length - left.length, content });
        this.left.push(...left);
      } catch {
        this.left.push(...events);
        this.hasFailedToPack = true;
      }
    }
  }

  release(): void {
    for (const { ticket, kind } of this.holds) ticket.release(kind);
  }

  private hold(count: number, bytes: number, ticket: Ticket | undefined, kind: HoldKind): void {
    this.count += count;
    this.bytes += bytes;
    const last = this.holds.at(-1);
    if (!ticket || (last?.ticket === ticket && last.kind === kind)) return;
    ticket.take(kind);
    this.holds.push({ ticket, kind });
    if (kind === 'queue') this.isBlocking = true;
  }
}
