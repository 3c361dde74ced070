import Denque from 'denque';
import { Observable } from 'rxjs';
import { holdInQueue, type Hold } from '../hold.js';
import type { Stage } from '../stage.js';
import { sourceWaits } from '../ticket.js';
import { Outflow } from './outflow.js';

/** Live events that wait for an operator to subscribe. */
const MAX_BACKLOG = 10_000;

/** An operator's input. Events wait here while the operator is not subscribed, as before it has set itself up. */
export class Intake<Event> {
  private readonly readers = new Outflow<Event>();
  private readonly backlog = new Denque<[Event, Hold]>();
  private hasEnded = false;

  readonly events = new Observable<Event>((reader) => {
    this.readers.add(reader);
    if (!this.backlog.isEmpty()) queueMicrotask(() => this.catchUp());
  });

  constructor(private readonly stage: Stage) {}

  next(event: Event): void {
    if (!this.readers.closed && this.backlog.isEmpty()) return this.readers.next(event);
    if (this.backlog.length >= MAX_BACKLOG && !sourceWaits()) return this.stage.drop('queue full');
    this.backlog.push([event, holdInQueue()]);
  }

  complete(): void {
    this.hasEnded = true;
    if (this.backlog.isEmpty()) this.readers.complete();
  }

  private catchUp(): void {
    const { readers, backlog } = this;
    while (!readers.closed && !backlog.isEmpty()) {
      const [event, held] = backlog.shift() as [Event, Hold];
      held.emit(() => readers.next(event));
      held.release();
    }
    if (this.hasEnded) this.complete();
  }
}
