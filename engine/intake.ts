import Denque from 'denque';
import type { Observer } from 'rxjs';
import type { WeirEvent } from './event.js';
import { Flow } from './flow.js';
import { holdInQueue, type Hold } from './hold.js';
import { Output } from './output.js';
import type { Run } from './run.js';
import type { Stage } from './stage.js';
import { sourceWaits } from './ticket.js';

/** Live events that wait for an operator to subscribe. */
const MAX_BACKLOG = 10_000;

/** An operator's input. Events wait here while the operator is not subscribed, as before it has set itself up. */
export class Intake<Event> implements Observer<Event> {
  private readonly readers: Output<Event>;
  private readonly backlog = new Denque<[Event, Hold]>();
  private hasEnded = false;

  readonly events = new Flow<Event>((reader) => {
    if (!this.backlog.isEmpty()) queueMicrotask(() => this.catchUp());
    return this.readers.add(reader);
  });

  constructor(
    private readonly stage: Stage<Run>,
    /** An error from further up goes round the operator. */
    private readonly output: Pick<Observer<never>, 'error'>,
  ) {
    this.readers = new Output(stage.run);
  }

  next(event: Event): void {
    this.stage.in++;
    this.stage.missingFields?.see(event as WeirEvent);
    if (!this.readers.closed && this.backlog.isEmpty()) return this.readers.next(event);
    if (this.backlog.length >= MAX_BACKLOG && !sourceWaits()) return this.stage.drop('queue full');
    this.backlog.push([event, holdInQueue()]);
  }

  error(cause: unknown): void {
    this.output.error(cause);
  }

  complete(): void {
    this.hasEnded = true;
    this.stage.missingFields?.end();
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
