import Denque from 'denque';
import { WeirError } from '../base/errors.js';
import { Commits, MAX_UNCOMMITTED } from './commits.js';
import type { Lane } from './lanes.js';
import type { Stage } from './stage.js';
import { Ticket, under, type Origin, type TicketOptions } from './ticket.js';

/** How much a source may have in flight before it waits: about 65,000 sightings. */
const USUAL_LIMIT_BYTES = 16 * 2 ** 20;
/** How far that limit rises for a stage that keeps events until later ones come. */
const HIGHEST_LIMIT_BYTES = 512 * 2 ** 20;
/** Keeps the number of tickets bounded when they cover no event. */
const TICKET_BYTES = 256;
/** What RxJS operators emit need not be events, so its size is assumed. One ticket covers several. */
const ADOPTED = { bytesEach: 1024, perTicket: 256 };

export interface Delivery extends Pick<TicketOptions, 'input' | 'lane' | 'isRepeat'> {
  bytes: number;
  commit?: (() => void) | undefined;
}

interface Entry extends Delivery {
  ticket: Ticket;
  isSettled: boolean;
}

/** What a source has delivered since it was last rewound, and not yet committed. */
interface Reading {
  lanes: readonly Lane[] | undefined;
  /** By lane, since each has a position of its own. */
  uncommitted: Map<Lane | undefined, Denque<Entry>>;
}

/** One source's tickets in order. It measures what is in flight, for back-pressure, and commits what is settled. */
export class Ledger implements Origin {
  readonly commits: Commits;
  /** Rises whenever a stage releases a ticket. */
  releases = 0;
  private readonly inFlight = new Denque<Entry>();
  /**
   * A reading commits nothing until those before it have. An operator may drop what comes again as a duplicate, while
   * the first delivery is still at work.
   */
  private readonly readings = new Denque<Reading>();
  private issued = 0;
  private uncommitted = 0;
  private bytes = 0;
  private limit = USUAL_LIMIT_BYTES;
  private latest: Entry | undefined;
  private adopted = 0;
  private isCommitting = false;
  private readonly batched = { count: 0 };

  constructor(
    private readonly source: Stage,
    private readonly onChange: () => void,
  ) {
    this.commits = new Commits(source, onChange);
  }

  get isFull(): boolean {
    return this.bytes >= this.limit;
  }

  get isAllCommitted(): boolean {
    return this.uncommitted === 0 && this.commits.areDone;
  }

  /** Whether no event is in a queue or a sink. What is uncommitted then waits for more input, or for its end. */
  get isIdle(): boolean {
    return this.inFlight.isEmpty() && this.batched.count === 0;
  }

  /** Whether the oldest events in flight are kept by an operator, and in no queue that would empty by itself. */
  get isKept(): boolean {
    const holds = this.inFlight.peekFront()?.ticket.holds;
    return holds?.queue === 0 && holds.batch === 0;
  }

  /** Gives the new limit, or nothing if it can't rise further. */
  doubleLimit(): number | undefined {
    return this.limit < HIGHEST_LIMIT_BYTES ? (this.limit *= 2) : undefined;
  }

  /** Runs `emitAll` under a new ticket. It gives false if some events reached nobody, which leaves the ticket held. */
  deliver(delivery: Delivery, emitAll: () => boolean): void {
    const { ticket } = this.issue(delivery);
    let isWhole = false;
    ticket.take();
    under(ticket, () => (isWhole = emitAll()));
    if (isWhole) ticket.release();
  }

  adopt(deliver: () => void): void {
    let entry = this.latest;
    if (!entry?.ticket.isInFlight || this.adopted % ADOPTED.perTicket === 0) {
      entry = this.issue({ bytes: 0, input: entry?.input, lane: entry?.lane, isRepeat: entry?.isRepeat });
    }
    this.adopted++;
    entry.bytes += ADOPTED.bytesEach;
    this.bytes += ADOPTED.bytesEach;
    entry.ticket.take();
    under(entry.ticket, deliver);
    entry.ticket.release();
  }

  barrier(): () => boolean {
    const { issued } = this;
    return () => this.issued - this.inFlight.length >= issued;
  }

  /** Apart from `deliver`, since closures of one call share their variables: the ticket would keep the events alive. */
  private issue({ bytes, commit, input, lane, isRepeat }: Delivery): Entry {
    const { source, batched, advance: onRelease } = this;
    if (this.uncommitted >= MAX_UNCOMMITTED) {
      throw new WeirError(
        `${source.id}: ${MAX_UNCOMMITTED.toLocaleString('en')} deliveries wait for their commit, since an operator ` +
          'holds them; shorten its window',
      );
    }
    const options = { input, lane, isRepeat, origins: [this], abandoned: source.run.abandoned, onRelease, batched };
    const ticket = new Ticket(() => (entry.isSettled = true), options);
    const entry: Entry = { ticket, bytes: bytes + TICKET_BYTES, commit, input, lane, isRepeat, isSettled: false };
    this.inFlight.push(entry);
    this.queueOf(lane).push(entry);
    this.issued++;
    this.uncommitted++;
    this.bytes += entry.bytes;
    return (this.latest = entry);
  }

  private queueOf(lane: Lane | undefined): Denque<Entry> {
    const lanes = lane?.of.current;
    let reading = this.readings.peekBack();
    if (!reading || reading.lanes !== lanes) this.readings.push((reading = { lanes, uncommitted: new Map() }));
    let queue = reading.uncommitted.get(lane);
    if (!queue) reading.uncommitted.set(lane, (queue = new Denque()));
    return queue;
  }

  private readonly advance = (): void => {
    const { inFlight } = this;
    this.releases++;
    while (inFlight.peekFront()?.ticket.isInFlight === false) this.bytes -= inFlight.shift()?.bytes ?? 0;
    // A commit may release further tickets, whose commits must not overtake it.
    if (this.isCommitting) return;
    this.isCommitting = true;
    for (let seen = -1; seen !== this.releases;) {
      seen = this.releases;
      this.commitSettled();
    }
    this.isCommitting = false;
    this.onChange();
  };

  private commitSettled(): void {
    const { readings } = this;
    for (let reading = readings.peekFront(); reading; reading = readings.peekFront()) {
      for (const [lane, entries] of reading.uncommitted) {
        while (entries.peekFront()?.isSettled) {
          const { ticket, commit } = entries.shift() as Entry;
          this.uncommitted--;
          // An offset covers all before it, which a plug-in's commit need not.
          this.commits.settle(ticket.atCommit, commit, lane?.storedBefore && lane);
        }
        if (entries.isEmpty()) reading.uncommitted.delete(lane);
      }
      if (reading.uncommitted.size > 0) break;
      readings.shift();
    }
  }
}
