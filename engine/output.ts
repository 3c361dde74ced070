import type { Observer } from 'rxjs';

/** Where events leave one of Weir's stages, for any number of receivers. */
export class Output<Value> implements Observer<Value> {
  /** Set while `weir tap` looks on. It is no receiver, so it takes no part in flow control. */
  onlooker: ((value: Value) => void) | undefined;
  private receivers: Observer<Value>[] = [];
  private hasCompleted = false;

  constructor(
    private readonly run: { isCutShort: boolean },
    /** Called when the output has ended, or its last receiver has left. */
    private readonly onClosed?: () => void,
  ) {}

  get closed(): boolean {
    return this.receivers.length === 0;
  }

  /** Gives the way to leave. */
  add(receiver: Observer<Value>): () => void {
    if (this.hasCompleted) receiver.complete();
    // A new array, so that a delivery in progress keeps its own.
    else this.receivers = [...this.receivers, receiver];
    return () => {
      if (!this.receivers.includes(receiver)) return;
      this.run.isCutShort = true;
      this.receivers = this.receivers.filter((other) => other !== receiver);
      if (this.closed) this.onClosed?.();
    };
  }

  next(value: Value): void {
    this.onlooker?.(value);
    for (const receiver of this.receivers) receiver.next(value);
  }

  error(cause: unknown): void {
    this.run.isCutShort = true;
    this.end((receiver) => receiver.error(cause));
  }

  complete(): void {
    this.hasCompleted = true;
    this.end((receiver) => receiver.complete());
  }

  private end(tell: (receiver: Observer<Value>) => void): void {
    const { receivers } = this;
    this.receivers = [];
    receivers.forEach(tell);
    this.onClosed?.();
  }
}
