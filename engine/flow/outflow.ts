import { Observable, Subscription, type Subscriber, type TeardownLogic } from 'rxjs';
import { Passage } from './passage.js';
import { subscribing } from './scope.js';

/** Where events leave one of Weir's stages, for any number of subscribers. */
export class Outflow<Value> {
  /** Set while `weir tap` looks on. It is no subscriber, so it takes no part in flow control. */
  onlooker: ((value: Value) => void) | undefined;
  private passages: Passage[] = [];
  private hasCompleted = false;

  constructor(private readonly onDeserted?: () => void) {}

  get closed(): boolean {
    return this.passages.length === 0;
  }

  /** With `only`, it gets just the events of those types, at less cost to the others than with a `filter`. */
  add(subscriber: Subscriber<Value>, only?: readonly string[]): void {
    if (this.hasCompleted) return subscriber.complete();
    const passage = new Passage(subscriber, only);
    // A new array, so that a delivery in progress keeps its own.
    this.passages = [...this.passages, passage];
    subscriber.add(() => {
      this.passages = this.passages.filter((other) => other !== passage);
      if (this.closed) this.onDeserted?.();
    });
  }

  next(value: Value): void {
    this.onlooker?.(value);
    for (const passage of this.passages) passage.next(value);
  }

  error(cause: unknown): void {
    for (const passage of this.passages) passage.error(cause);
  }

  complete(): void {
    this.hasCompleted = true;
    for (const passage of this.passages) passage.complete();
  }
}

type Start<Value> = (outflow: Outflow<Value>) => TeardownLogic;

/**
 * An Observable that calls `start` for each subscriber. One that subscribes again after an event's error takes over
 * the stage as it is, with its queue and its memory.
 */
export function emitting<Value>(start: Start<Value>): Observable<Value> {
  return counted(start, () => subscribing()?.isRecovery ?? false);
}

/** An Observable that calls `start` once for all its subscribers, and stops when the last has left. */
export function emittingToAll<Value>(start: Start<Value>): Observable<Value> {
  return counted(start, () => true);
}

function counted<Value>(start: Start<Value>, mayJoin: () => boolean): Observable<Value> {
  let running: Outflow<Value> | undefined;
  return new Observable((subscriber) => {
    if (running && !running.closed && mayJoin()) return running.add(subscriber);
    const work = new Subscription();
    const outflow = (running = new Outflow<Value>(() => work.unsubscribe()));
    outflow.add(subscriber);
    work.add(start(outflow));
  });
}
