import { Subscriber, type Observable, type Observer } from 'rxjs';
import { causeOf, WeirError } from '../../base/errors.js';
import type { WeirEvent } from '../event.js';
import { currentTicket, JointTicket, under, type Ticket } from '../ticket.js';
import type { Gap } from './gap.js';
import { observed, type Observation } from './observed.js';
import type { Passage } from './passage.js';
import { subscribing, within, type Scope } from './scope.js';
import type { Watch } from './watch.js';

/** Where events leave RxJS and enter one of Weir's stages. */
export class Inlet {
  /** The ways by which Weir's stages are known to feed it. */
  readonly passages = new Set<Passage>();
  readonly watches = new Set<Watch>();
  /** Inlets that get the same events as this one, through `share` or the like. */
  readonly branches = new Set<Inlet>();
  private gaps: Gap[] = [];
  private joint: { outer: Ticket; ticket: Ticket } | undefined;
  private subscriber: Subscriber<unknown> | undefined;
  private hasWarned = false;

  private constructor(
    readonly scope: Scope,
    /** Names the place in messages. */
    private readonly name: string,
    private readonly input: Observable<unknown>,
    private readonly observer: Observer<unknown>,
  ) {}

  /** Subscribes `observer` to `input`. Components that this subscribes to join `scope`. */
  static open<Value>(scope: Scope, name: string, input: Observable<Value>, observer: Observer<Value>): Inlet {
    const inlet = new Inlet(scope, name, input, observer as Observer<unknown>);
    inlet.subscribe(false);
    return inlet;
  }

  /** The inlet at which a run's sinks complete. No event is meant for it. */
  static openEnd(scope: Scope, sinks: Observable<unknown>, observer: Observer<unknown>): void {
    scope.end = Inlet.open(scope, 'the end of the pipeline', sinks, observer);
    scope.unlinked.delete(scope.end);
  }

  static of(subscriber: object): Inlet | undefined {
    return subscriber instanceof InletSubscriber ? subscriber.inlet : undefined;
  }

  unsubscribe(): void {
    this.subscriber?.unsubscribe();
    this.scope.unlinked.delete(this);
  }

  next(event: unknown): void {
    const observation = observed.now;
    if (!observation && this.gaps.length === 0) return this.observer.next(event);
    observation?.arrive(this, event);
    if (observation && this.scope.unlinked.delete(this)) this.link(observation);
    observed.now = undefined;
    try {
      if (this.gaps.length === 0) this.observer.next(event);
      else this.nextInGap(event);
    } finally {
      observed.now = observation;
    }
  }

  /** Inside an operator, the error is one event's, and the rest go on wherever that can't lose any of them. */
  error(cause: unknown): void {
    const { host } = this.scope;
    const passage = [...this.passages].find(({ isDelivering }) => isDelivering);
    if (!host || !passage || cause instanceof WeirError) return this.observer.error(cause);
    if ([...this.watches].some(({ mayHaveEvents }) => mayHaveEvents)) {
      const advice = 'The operator may have kept other events, so it stops here; keep them with batch() or mapAsync()';
      return this.observer.error(new WeirError(`${host.id}: ${causeOf(cause)}. ${advice}`, { cause }));
    }
    for (const event of [passage.event].flat()) host.fail(event as WeirEvent, cause);
    for (const watch of this.watches) watch.forget(this);
    this.subscribe(true);
  }

  complete(): void {
    // Operators such as `take` also complete, before their input has ended and with events still in them.
    for (const watch of this.watches) if (watch.hasEnded) watch.closeGap(this);
    const observation = observed.now;
    observed.now = undefined;
    this.observer.complete();
    observed.now = observation;
  }

  openGap(gap: Gap): Gap {
    this.gaps = [...this.gaps, gap];
    this.joint = undefined;
    return gap;
  }

  closeGap(gap: Gap): void {
    this.gaps = this.gaps.filter((other) => other !== gap);
    this.joint = undefined;
    gap.close();
  }

  warnOfKeeping(): void {
    if (this.hasWarned) return;
    this.hasWarned = true;
    this.scope.run.log.warn(
      `an RxJS operator before ${this.name} keeps events or drops them unseen, so its source commits late. ` +
        'Use batch() or hold() to keep events, and filter() or stage.drop() to drop them',
    );
  }

  /** Its first event shows which of the stages that might have fed it does. */
  private link(feeder: Observation): void {
    const owner = [...this.watches].find((watch) => watch === feeder)?.owner;
    owner?.branches.add(this);
    for (const watch of this.watches) if (watch.owner !== owner) watch.forget(this);
  }

  private subscribe(isRecovery: boolean): void {
    const { scope, input } = this;
    const subscriber = (this.subscriber = new InletSubscriber(this));
    within({ scope, inlet: this, isRecovery: isRecovery || subscribing()?.isRecovery }, () =>
      input.subscribe(subscriber),
    );
    if (this.passages.size === 0 && !subscriber.closed) scope.unlinked.add(this);
  }

  /** The event may be any of those in the gaps, so it holds their positions as well as its own. */
  private nextInGap(event: unknown): void {
    const outer = currentTicket();
    if (!outer) return this.scope.run.fail(lostTicket(this.name));
    if (this.joint?.outer !== outer) {
      this.joint = { outer, ticket: new JointTicket([outer, ...this.gaps.map(({ ticket }) => ticket)]) };
    }
    under(this.joint.ticket, () => this.observer.next(event));
  }
}

class InletSubscriber extends Subscriber<unknown> {
  constructor(readonly inlet: Inlet) {
    super(inlet);
  }

  /** Every event passes here, and the inherited method makes one more call. */
  override next(event: unknown): void {
    if (!this.isStopped) this.inlet.next(event);
  }
}

export function lostTicket(name: string): WeirError {
  return new WeirError(
    `an event reached ${name} without its ticket, so its source can't know when it is stored. An operator in ` +
      'this stream emits later than it receives, as mergeMap, delay and bufferTime do: use mapAsync() or hold(), ' +
      'and batch() for groups.',
  );
}
