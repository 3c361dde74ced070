import { WeirError } from '../../base/errors.js';
import type { Stage } from '../../engine/stage.js';
import type { Ticket } from '../../engine/ticket.js';
import type { WeirEvent } from '../../events/index.js';

/** Back-pressure keeps them far fewer, unless another branch holds the source's position for long. */
const MAX_EVENTS = 2_000_000;

/** Events that wait for their source's commit, so that saved windows count exactly what a saved position covers. */
export class Uncommitted {
  private readonly byTicket = new Map<Ticket, WeirEvent[]>();

  constructor(private readonly stage: Stage) {}

  get isEmpty(): boolean {
    return this.byTicket.size === 0;
  }

  /** Of the functions that come with one ticket, the first is called, with all its events. */
  add(event: WeirEvent, ticket: Ticket, onCommit: (events: readonly WeirEvent[]) => void): void {
    const { stage, byTicket } = this;
    if (++stage.queued > MAX_EVENTS) {
      const count = MAX_EVENTS.toLocaleString('en');
      throw new WeirError(`${stage.id}: ${count} events wait for a commit that another operator holds back`);
    }
    if (byTicket.get(ticket)?.push(event)) return;
    const events = [event];
    byTicket.set(ticket, events);
    ticket.atCommit.push(() => {
      byTicket.delete(ticket);
      stage.queued -= events.length;
      onCommit(events);
    });
  }

  events(): WeirEvent[] {
    return [...this.byTicket.values()].flat();
  }
}
