/** Time is injected, so that tests and `weir test` can run on a virtual clock. */
export interface Clock {
  /** Milliseconds since 1970. */
  now(): number;
  /** Calls `action` once after `ms`. The result cancels it. */
  after(ms: number, action: () => void): () => void;
}

/** Node fires a longer timer at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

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

/** A clock that steps back by less than this is being fine-tuned, and is waited for. */
const SET_BACK_MICROSECONDS = 2_000_000;

/**
 * Gives the time in microseconds, and never the same twice in a row, so that the order of events can be told from it.
 * It follows a clock that is set back: otherwise one wrong moment would hold every later time in the future.
 */
export function increasingTime(clock: Clock): (reserved?: number) => number {
  let [next, lastReading] = [1, 0];
  // A caller that reserves several may use as many microseconds from the time on.
  return (reserved = 1) => {
    const reading = Math.floor(clock.now() * 1000);
    const time = reading < lastReading - SET_BACK_MICROSECONDS ? reading : Math.max(next, reading);
    next = time + reserved;
    lastReading = reading;
    return time;
  };
}
