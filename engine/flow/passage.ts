import type { Subscriber } from 'rxjs';
import { WeirError } from '../../base/errors.js';
import type { WeirEvent } from '../event.js';
import { currentTicket, LIVE, under } from '../ticket.js';
import { Inlet } from './inlet.js';
import { subscribing } from './scope.js';
import { SubscriberChain } from './subscriber-chain.js';
import { Watch } from './watch.js';

/** The RxJS operators between one of Weir's stages and the next. It watches them, unless they are plain. */
export class Passage {
  /** The event that is on its way through. */
  event: unknown;
  isDelivering = false;
  private watch: Watch | undefined;
  private isExamined = false;
  private readonly chain: SubscriberChain<Inlet>;
  private readonly inlet: Inlet | undefined;

  constructor(
    private readonly subscriber: Subscriber<unknown>,
    private readonly only?: readonly string[],
  ) {
    this.chain = new SubscriberChain(subscriber, (link) => Inlet.of(link));
    const inlet = (this.inlet = this.chain.end ?? subscribing()?.inlet);
    if (!inlet) return;
    inlet.passages.add(this);
    inlet.scope.unlinked.delete(inlet);
    subscriber.add(() => this.leave(inlet));
    this.chain.catchObserver((error) => this.blame(inlet, error));
  }

  next(event: unknown): void {
    if (this.only && !this.only.includes((event as WeirEvent).type)) return;
    if (!this.isExamined) this.examine();
    this.event = event;
    this.isDelivering = true;
    if (this.watch) this.watch.deliver(event, this.subscriber);
    else this.subscriber.next(event);
    this.isDelivering = false;
  }

  error(cause: unknown): void {
    this.subscriber.error(cause);
  }

  /** What a buffer gives on completion stems from the events in the gaps. */
  complete(): void {
    const { watch } = this;
    const ticket = currentTicket() ?? LIVE;
    if (watch) watch.hasEnded = true;
    under(watch?.hasGap ? watch.withGaps(ticket) : ticket, () => this.subscriber.complete());
  }

  private leave(inlet: Inlet): void {
    inlet.passages.delete(this);
    if (this.watch && !this.watch.hasGap) inlet.watches.delete(this.watch);
  }

  private examine(): void {
    const { chain, inlet } = this;
    this.isExamined = true;
    if (!inlet || chain.isPlain) return;
    // Behind `share` or `connect`, events also reach branches that never subscribed to this stage.
    const others = chain.end ? [] : [...inlet.scope.unlinked, ...inlet.branches];
    const isOnlyTheEnd = inlet === inlet.scope.end && others.length > 0;
    this.watch = new Watch(chain, inlet, isOnlyTheEnd ? others : [inlet, ...others]);
  }

  private blame({ scope: { host, run } }: Inlet, error: unknown): void {
    if (!host || !this.isDelivering || error instanceof WeirError) return run.fail(error);
    for (const event of [this.event].flat()) host.fail(event as WeirEvent, error);
  }
}
