/** Time is injected, so that tests and `weir test` can run on a virtual clock. */
export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  /** Calls `action` once after `ms`. The result cancels it. */
  after(ms: number, action: () => void): () => void;
}

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, action) {
    const timer = setTimeout(action, Math.min(Math.max(ms, 0), LONGEST_TIMER_MS));
    return () => clearTimeout(timer);
  },
};

/** Resolves after `ms`, or as soon as `signal` aborts. */
export function sleep(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const wake = (): void => {
      cancel();
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const cancel = clock.after(ms, wake);
    signal?.addEventListener('abort', wake);
  });
}

/** Calls `action` every `ms`. The result stops it. */
export function every(clock: Clock, ms: number, action: () => void): () => void {
  const tick = (): void => {
    cancel = clock.after(ms, tick);
    action();
  };
  let cancel = clock.after(ms, tick);
  return () => cancel();
}

/** Gives the time in microseconds, and never the same twice, so that the order of events can be told from it. */
export function increasingTime(clock: Clock): () => number {
  let last = 0;
  return () => (last = Math.max(last + 1, Math.floor(clock.now() * 1000)));
}
