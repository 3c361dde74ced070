import Denque from 'denque';
import { WeirError } from '../base/errors.js';
import type { Lane } from './lanes.js';
import type { Run } from './run.js';
import type { Stage } from './stage.js';
import { Ticket, under } from './ticket.js';

/** How much a source may have on its way before it waits: about 65,000 sightings. */
export const WINDOW_BYTES = 16 * 2 ** 20;
/** How far that grows for a stage that keeps events until later ones come. */
export const WIDEST_WINDOW_BYTES = 512 * 2 ** 20;
/** Deliveries that may wait for their commit, as behind a long window of time. */
export const MAX_UNCOMMITTED = 2_000_000;
/** Keeps the number of tickets bounded when they cover no event. */
const TICKET_BYTES = 256;

interface Entry {
  ticket: Ticket;
  bytes: number;
  settled: boolean;
  commit: (() => void) | undefined;
}

/** What a source has delivered since it was last rewound, and not yet committed. */
interface Reading {
  lanes: readonly Lane[] | undefined;
  /** By lane, since each has a position of its own. */
  uncommitted: Map<Lane | undefined, Denque<Entry>>;
}

/** A source's tickets in order. Each gives up its room once no stage has its events, and is committed once settled. */
export class TicketWindow {
  /** Rises whenever a stage lets go of a ticket. */
  releases = 0;
  private readonly onTheirWay = new Denque<Entry>();
  /**
   * A reading commits nothing until those before it have. An operator may drop what comes again as a duplicate, while
   * the first delivery is still at work.
   */
  private readonly readings = new Denque<Reading>();
  private waiting = 0;
  private bytes = 0;
  private room = WINDOW_BYTES;
  private readonly batched = { count: 0 };

  constructor(
    private readonly source: Stage<Run>,
    private readonly onChange: () => void,
  ) {}

  get isFull(): boolean {
    return this.bytes >= this.room;
  }

  get isEmpty(): boolean {
    return this.waiting === 0;
  }

  /** Whether what is uncommitted waits for nothing but further events, or the end of the input. */
  get awaitsInput(): boolean {
    return !this.isEmpty && this.onTheirWay.isEmpty() && this.batched.count === 0;
  }

  /** Whether the oldest events on their way are kept by an operator, and in no queue that would empty by itself. */
  get isKept(): boolean {
    const grips = this.onTheirWay.peekFront()?.ticket.grips;
    return grips?.queue === 0 && grips.batch === 0;
  }

  /** Doubles the room. Gives the new room, or nothing at the limit. */
  widen(): number | undefined {
    return this.room < WIDEST_WINDOW_BYTES ? (this.room *= 2) : undefined;
  }

  /** Runs `deliver` under a new ticket. It gives false if some events reached nobody, which leaves the ticket held. */
  cover(bytes: number, deliver: () => boolean, commit?: () => void, lane?: Lane): void {
    const ticket = this.issue(bytes, commit, lane);
    ticket.take();
    let isWhole = false;
    under(ticket, () => (isWhole = deliver()));
    if (isWhole) ticket.release();
  }

  /** Apart from `cover`, since closures of one call share their variables: the ticket would keep the events alive. */
  private issue(bytes: number, commit: (() => void) | undefined, lane: Lane | undefined): Ticket {
    const { source } = this;
    if (this.waiting >= MAX_UNCOMMITTED) {
      throw new WeirError(
        `${source.id}: ${MAX_UNCOMMITTED.toLocaleString('en')} deliveries wait for their commit, since an operator ` +
          'keeps them; shorten its window, or use batch() in place of a buffer',
      );
    }
    const options = { abandoned: source.run.abandoned, source, lane, onRelease: this.advance, batched: this.batched };
    const ticket = new Ticket(() => (entry.settled = true), options);
    const entry: Entry = { ticket, bytes: bytes + TICKET_BYTES, settled: false, commit };
    this.onTheirWay.push(entry);
    this.lineOf(lane).push(entry);
    this.waiting++;
    this.bytes += entry.bytes;
    return ticket;
  }

  private lineOf(lane: Lane | undefined): Denque<Entry> {
    const lanes = lane?.of.current;
    let reading = this.readings.peekBack();
    if (!reading || reading.lanes !== lanes) this.readings.push((reading = { lanes, uncommitted: new Map() }));
    let line = reading.uncommitted.get(lane);
    if (!line) reading.uncommitted.set(lane, (line = new Denque()));
    return line;
  }

  private readonly advance = (): void => {
    const { onTheirWay, readings } = this;
    this.releases++;
    while (onTheirWay.peekFront()?.ticket.takesRoom === false) this.bytes -= onTheirWay.shift()?.bytes ?? 0;
    for (let reading = readings.peekFront(); reading; reading = readings.peekFront()) {
      for (const [lane, entries] of reading.uncommitted) {
        while (entries.peekFront()?.settled) {
          this.waiting--;
          entries.shift()?.commit?.();
        }
        if (entries.isEmpty()) reading.uncommitted.delete(lane);
      }
      if (reading.uncommitted.size > 0) break;
      // A commit may have settled more, and so removed this reading already.
      if (readings.peekFront() === reading) readings.shift();
    }
    this.onChange();
  };
}
