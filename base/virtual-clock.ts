import TinyQueue from 'tinyqueue';
import type { Clock } from './clock.js';

interface Timer {
  due: number;
  order: number;
  action?: () => void;
}

/** A clock that moves only when told to. */
export class VirtualClock implements Clock {
  private readonly timers = new TinyQueue<Timer>([], (a, b) => a.due - b.due || a.order - b.order);
  private created = 0;

  constructor(private time = 0) {}

  now(): number {
    return this.time;
  }

  after(ms: number, action: () => void): () => void {
    const timer: Timer = { due: this.time + Math.max(ms, 0), order: this.created++, action };
    this.timers.push(timer);
    return () => (timer.action = undefined);
  }

  /** Milliseconds until the next timer, if there is one. */
  untilNext(): number | undefined {
    while (this.timers.length > 0 && !this.timers.peek()?.action) this.timers.pop();
    const next = this.timers.peek();
    return next && next.due - this.time;
  }

  /** Moves on by `ms`, firing the timers on the way in order. */
  advance(ms: number): void {
    const end = this.time + ms;
    for (let next = this.timers.peek(); next && next.due <= end; next = this.timers.peek()) {
      this.timers.pop();
      this.time = next.due;
      next.action?.();
    }
    this.time = end;
  }
}
