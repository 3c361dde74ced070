import Denque from 'denque';
import type { Lane } from '../../engine/lanes.js';
import type { Stage } from '../../engine/stage.js';
import { currentTicket, JointTicket, Ticket, under, type TicketOptions } from '../../engine/ticket.js';
import type { Row } from '../../events/index.js';
import type { Window } from './windows.js';

interface Given {
  window: Window;
  /** The lanes that note its end once it is stored. */
  lanes: readonly Lane[];
  ticket: Ticket;
  isStored: boolean;
}

/** Emits the rows of windows, and lets the sources commit past a window once it and all before it are stored. */
export class Handover {
  private readonly queue = new Denque<Given>();

  constructor(
    private readonly stage: Stage,
    private readonly emit: (row: Row) => void,
    private readonly onStored: () => void,
  ) {}

  /** Closed windows whose rows may yet be lost, oldest first. */
  get unstored(): Window[] {
    return this.queue.toArray().map(({ window }) => window);
  }

  /** For a window that is whole. */
  give(rows: Iterable<Row>, window: Window, lanes: readonly Lane[], options: TicketOptions): void {
    // One window of live events may exceed a sink's queue. More would grow without bound while the sink is down.
    const mayBeShed = options.input === 'live' && !this.queue.isEmpty() && !this.stage.run.stopped.aborted;
    if (mayBeShed) return this.emitUnder(new Ticket(undefined, options), rows);
    const stored = (): void => {
      given.isStored = true;
      this.settle();
    };
    const given: Given = { window, lanes, ticket: this.ticketFor(stored, options), isStored: false };
    this.queue.push(given);
    this.emitUnder(given.ticket, rows);
  }

  /** For a window that a later run completes. Nothing is committed by storing these rows. */
  givePartly(rows: Iterable<Row>, options: TicketOptions): void {
    this.emitUnder(
      this.ticketFor(() => undefined, { ...options, input: 'position', isPartial: true }),
      rows,
    );
  }

  private ticketFor(onStored: () => void, options: TicketOptions): Ticket {
    return new Ticket(onStored, { ...options, abandoned: this.stage.run.abandoned });
  }

  private emitUnder(own: Ticket, rows: Iterable<Row>): void {
    // The delivery that closed the window waits for the rows too, which slows its source to the pace of the sinks.
    const outer = currentTicket();
    own.take();
    under(outer && own.isAwaited ? new JointTicket([own, outer]) : own, () => {
      for (const row of rows) this.emit(row);
    });
    if (!own.isAbandoned) own.release();
  }

  private settle(): void {
    const { queue, stage } = this;
    for (let given = queue.peekFront(); given?.isStored && !stage.run.hasFailed; given = queue.peekFront()) {
      const { window, lanes, ticket } = given;
      queue.shift();
      for (const action of ticket.atCommit) action();
      // The note comes first: a commit without it would have a later run count the rest of this window as all of it.
      for (const { of, storedBefore } of lanes) {
        if (!storedBefore) continue;
        const note = (): void => void (storedBefore[stage.id] = Math.max(storedBefore[stage.id] ?? 0, window.end));
        const commits = ticket.options.origins?.find(({ commits }) => commits.source.lanes === of)?.commits;
        if (commits) commits.make(note);
        else note();
      }
      for (const hold of window.holds) hold.release();
      this.onStored();
    }
  }
}
