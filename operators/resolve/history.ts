import { LRUCache } from 'lru-cache';
import type { Lane } from '../../engine/lanes.js';
import type { Failure } from '../../store/torrents/failures.js';
import type { Job, Occasion } from './job.js';

const REMEMBERED_HASHES = 250_000;
const HOUR = 3600e6;
const LONGEST_BACK_OFF = 24 * HOUR;

type Settled = 'already stored' | 'already resolved';
type Entry =
  /** With the time of the event that gave the torrent, and the lane of that event if it came in this run. */
  | { outcome: Settled; time?: number | undefined; lane?: Lane | undefined }
  | { outcome: 'passed on live'; until: number }
  | { outcome: 'failed'; until: number; failures: number; rank: number };

const SETTLED = {
  'already stored': { outcome: 'already stored' },
  'already resolved': { outcome: 'already resolved' },
} as const;

/** What became of recent hashes, in memory and by event time. A forgotten hash is looked up in the store again. */
export class History {
  private readonly entries = new LRUCache<string, Entry>({ max: REMEMBERED_HASHES });

  constructor(private readonly firstBackOffMs: number) {}

  /** Why no work is needed, if none is. */
  reasonToSkip(occasion: Occasion): string | undefined {
    const { infohash, time, rank, isRequested, sourceWaits } = occasion;
    const entry = this.entries.get(infohash);
    switch (entry?.outcome) {
      case 'failed':
        // A better lead, such as an announce after a bare query, is worth a try at once.
        if (isRequested || rank < entry.rank) return undefined;
        return time < entry.until ? 'backing off' : undefined;
      case 'passed on live':
        return time < entry.until && !sourceWaits ? 'already resolved' : undefined;
      default:
        return this.isReadAgain(occasion) ? undefined : entry?.outcome;
    }
  }

  /**
   * Whether the very event that gave the torrent has come again. It was never committed then, so a sink may have missed
   * the torrent, and a window that counted it is counted afresh.
   */
  isReadAgain({ infohash, since, time, lane }: Occasion): boolean {
    const entry = lane && this.entries.get(infohash);
    if (!lane || !entry || !('time' in entry) || entry.time === undefined) return false;
    // What this run has given is on its way to the sinks, and only windows need it again.
    if (entry.lane && lane.of.watchers.size === 0) return false;
    return entry.lane !== lane && entry.time >= since && entry.time <= time;
  }

  settled(infohash: string, outcome: Settled, time?: number, lane?: Lane): void {
    this.entries.set(infohash, time === undefined ? SETTLED[outcome] : { outcome, time, lane });
  }

  /** A sink may shed a live torrent, so that it was passed on proves nothing for long, nor to a source that commits. */
  passedOnLive(infohash: string, time: number): void {
    this.entries.set(infohash, { outcome: 'passed on live', until: time + HOUR });
  }

  failed({ infohash, lastSeen, rank }: Job): Pick<Failure, 'failures' | 'rank'> {
    const earlier = this.entries.get(infohash);
    const failures = earlier?.outcome === 'failed' && earlier.rank <= rank ? earlier.failures + 1 : 1;
    const best = earlier?.outcome === 'failed' && earlier.rank < rank ? earlier.rank : rank;
    this.entries.set(infohash, { outcome: 'failed', until: lastSeen + this.backOff(failures), failures, rank: best });
    return { failures, rank: best };
  }

  /** Takes up a failure of an earlier run. That was noted by the clock, which is `lag` ahead of the events' time. */
  recall({ infohash, failedAt, failures, rank }: Failure, lag: number): void {
    if (this.entries.has(infohash)) return;
    this.entries.set(infohash, { outcome: 'failed', until: failedAt - lag + this.backOff(failures), failures, rank });
  }

  private backOff(failures: number): number {
    return Math.min(this.firstBackOffMs * 1000 * 4 ** Math.min(failures - 1, 32), LONGEST_BACK_OFF);
  }
}
