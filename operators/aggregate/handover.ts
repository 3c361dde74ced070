import Denque from 'denque';
import type { Hold } from '../../engine/hold.js';
import type { Lane } from '../../engine/lanes.js';
import type { Run } from '../../engine/run.js';
import type { Stage } from '../../engine/stage.js';
import { currentTicket, JointTicket, Ticket, under } from '../../engine/ticket.js';
import type { Row } from '../../events/index.js';

/** What a window's sources wait for. */
export interface Debt {
  end: number;
  holds: readonly Hold[];
  /** The lanes that note its end once it is stored. */
  lanes: readonly Lane[];
}

/** Emits the rows of closed windows, and lets the sources commit past a window once it and all before it are stored. */
export class Handover {
  private readonly unstored = new Denque<Debt & { isStored: boolean }>();

  constructor(
    private readonly stage: Pick<Stage<Run>, 'id' | 'run'>,
    private readonly emit: (row: Row) => void,
  ) {}

  /** `lane` is the one that the rows leave by. */
  give(rows: Iterable<Row>, debt: Debt, lane: Lane): void {
    const { abandoned } = this.stage.run;
    const emitAll = (): void => {
      for (const row of rows) this.emit(row);
    };
    // One window of live events may exceed a sink's queue. More would grow without bound while the sink is down.
    if (lane.isLive?.() && !this.unstored.isEmpty()) return under(new Ticket(undefined, { lane }), emitAll);
    const entry = { ...debt, isStored: false };
    this.unstored.push(entry);
    const stored = (): void => {
      entry.isStored = true;
      this.settle();
    };
    const own = new Ticket(stored, { abandoned, lane, origins: [...this.stage.run.origins] });
    // The event that closed the window waits for the rows too, which slows its source to the pace of the sinks.
    const outer = currentTicket();
    own.take();
    under(outer ? new JointTicket([own, outer]) : own, emitAll);
    if (!abandoned.aborted) own.release();
  }

  private settle(): void {
    const { unstored, stage } = this;
    for (let debt = unstored.peekFront(); debt?.isStored && !stage.run.hasFailed; debt = unstored.peekFront()) {
      unstored.shift();
      // The note comes first: a commit without it would have a later run count the rest of this window as all of it.
      for (const { storedBefore } of debt.lanes) {
        if (storedBefore) storedBefore[stage.id] = Math.max(storedBefore[stage.id] ?? 0, debt.end);
      }
      for (const hold of debt.holds) hold.release();
    }
  }
}
