import { setImmediate as nextTurn } from 'node:timers/promises';

/** Long work, written as a generator that yields wherever it may be interrupted. */
export type Work<Result> = Generator<void, Result, void>;

/** Short enough that a DHT query which arrives meanwhile is still answered in good time. */
const SLICE_MS = 10;

/** Does the work, and lets the thread serve its sockets and timers between slices of it. */
export async function inSlices<Result>(work: Work<Result>, signal?: AbortSignal): Promise<Result> {
  for (let pauseAt = performance.now() + SLICE_MS; ;) {
    const step = work.next();
    if (step.done) return step.value;
    if (performance.now() < pauseAt) continue;
    await nextTurn(undefined, { signal });
    pauseAt = performance.now() + SLICE_MS;
  }
}

export function atOnce<Result>(work: Work<Result>): Result {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}
