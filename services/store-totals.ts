import { every } from '../base/clock.js';
import { causeOf } from '../base/errors.js';
import type { Service } from '../engine/run.js';
import { settleOthers, Settler } from '../store/sightings/settle.js';
import { store } from './store.js';

const TICK_MS = 5000;
/** Often enough that totals lag by less than a minute. */
const LONGEST_PAUSE_MS = 30_000;
/** Short of that, passes take at most a twentieth of the time. */
const PAUSE_FACTOR = 20;

/** Keeps the totals up with what a run's sinks write. At its start it finishes what a killed run left. */
export const storeTotals: Service<{ settler: Settler; stop: () => void }> = {
  async open(run) {
    const connection = await run.use(store);
    const settler = new Settler(connection);
    await settleOthers(connection, 'all');
    let [pauseMs, isOpen] = [0, true];
    const pass = async (): Promise<void> => {
      const began = performance.now();
      pauseMs = Infinity;
      try {
        await settler.settle();
        await settleOthers(connection, 'abandoned');
        pauseMs = Math.min(LONGEST_PAUSE_MS, PAUSE_FACTOR * (performance.now() - began));
      } catch (error) {
        pauseMs = LONGEST_PAUSE_MS;
        if (isOpen) run.log.warn(`can't bring the totals up to date yet: ${causeOf(error)}`);
      }
    };
    const stopTimer = every(run.clock, TICK_MS, () => void ((pauseMs -= TICK_MS) <= 0 && pass()));
    const stop = (): void => {
      isOpen = false;
      stopTimer();
    };
    return { settler, stop };
  },
  close: ({ stop }) => stop(),
};
