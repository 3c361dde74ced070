import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { readStatuses } from '../services/status/files.js';
import type { Monitor } from '../services/status/monitor.js';
import type { RunStatus } from '../services/status/run-status.js';

const REFRESH_MS = 1000;
/** Time for an open page to fetch the last figures, if it was between two requests. */
const FAREWELL_MS = 500;

/** The runs that a server shows: its own, if it has one, and the others in its data folder. */
export class Runs {
  private readonly ending = new AbortController();
  private watched = -Infinity;

  constructor(
    private readonly data: string,
    private readonly monitor?: Monitor,
  ) {
    setMaxListeners(0, this.ending.signal);
  }

  get isOwnEnding(): boolean {
    return this.monitor !== undefined && this.monitor.state !== 'running';
  }

  own(): RunStatus | undefined {
    return this.monitor?.status();
  }

  /** The one that matters most comes first. */
  async all(): Promise<RunStatus[]> {
    const found = await readStatuses(this.data);
    const own = this.own();
    return own ? [own, ...found.filter(({ name }) => name !== own.name)] : found;
  }

  /** Resolves when there may be news: after a second, or as soon as the server's own run ends. */
  async nextChange(): Promise<void> {
    this.watched = performance.now();
    await sleep(REFRESH_MS, undefined, { signal: this.ending.signal }).catch(() => undefined);
  }

  /** The server ends with its run, so the pages that watch it must be told first. */
  async tellWatchers(): Promise<void> {
    this.ending.abort();
    if (this.monitor && performance.now() - this.watched < 3 * REFRESH_MS) await sleep(FAREWELL_MS);
  }
}
