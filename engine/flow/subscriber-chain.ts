// The one file that knows how RxJS 7 links subscribers. A shape that it doesn't recognise counts as able to keep
// events, which makes commits later but never early.
import type { Observer } from 'rxjs';

interface Link {
  destination?: (Link & { partialObserver?: Partial<Observer<unknown>> }) | null;
  next?: (value: unknown) => void;
  /** Every operator's subscriber has this property, set or not. */
  onFinalize?: unknown;
  _complete?: unknown;
  _error?: unknown;
  _finalizers?: unknown[] | null;
}

/** The subscribers that an event passes, from the one that a stage emits to, as far as they can be followed. */
export class SubscriberChain<End extends object> {
  /** Undefined where the chain ends at an observer of someone's own, as in `share` or `new Observable`. */
  readonly end: End | undefined;
  private readonly links: Link[] = [];

  constructor(first: object, endAt: (subscriber: object) => End | undefined) {
    for (let link: Link | null | undefined = first; link && '_finalizers' in link; link = link.destination) {
      this.links.push(link);
      this.end = endAt(link);
      if (this.end) break;
    }
  }

  /**
   * Whether it is made only of operators such as `filter`, `map` and `take`. They do nothing on completion and have no
   * timer, second input or clean-up, so they can't give an event later. Ask once subscribing is over.
   */
  get isPlain(): boolean {
    const { links } = this;
    const isPlainOperator = (link: Link, index: number): boolean =>
      'onFinalize' in link &&
      !link.onFinalize &&
      isDefault(link, '_complete') &&
      links[index + 1]?._finalizers?.length === 1;
    return this.end !== undefined && links.slice(0, -1).every(isPlainOperator);
  }

  /** Whether one of its operators has state to clear, as `bufferCount` has. `tap`, which also handles errors, has none. */
  get hasBuffer(): boolean {
    return this.links.some((link) => Boolean(link.onFinalize) && isDefault(link, '_error'));
  }

  /** Rises while an operator waits for a promise, a timer or an inner Observable. */
  get openWork(): number {
    return this.links.reduce((sum, link) => sum + (link._finalizers?.length ?? 0), 0);
  }

  /** RxJS rethrows from a timer what an observer's `next` throws, which would end the process. */
  catchObserver(onError: (error: unknown) => void): void {
    const consumer = this.end ? undefined : this.links.at(-1)?.destination;
    const observer = consumer?.partialObserver;
    if (!consumer || !observer) return;
    consumer.next = (value) => {
      try {
        observer.next?.(value);
      } catch (error) {
        onError(error);
      }
    };
  }
}

function isDefault(link: Link, method: '_complete' | '_error'): boolean {
  return link[method] === (Object.getPrototypeOf(link) as Link)[method];
}
