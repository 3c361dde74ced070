import type { Service } from '../engine/run.js';
import { startUpgrade } from '../store/torrents/upgrade.js';
import { store } from './store.js';

/** For as long as a run writes to the store, it also brings what an earlier release stored up to date. */
export const torrentUpgrade: Service<() => Promise<void>> = {
  open: async (run) => startUpgrade(await run.use(store), run.log),
  close: (stop) => stop(),
};
