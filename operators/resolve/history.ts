import { LRUCache } from 'lru-cache';
import { sourceWaits } from '../../engine/ticket.js';
import { rankOf, type Job, type Lead, type Rank } from './job.js';

const REMEMBERED_HASHES = 250_000;
const HOUR = 3600e6;
const LONGEST_BACK_OFF = 24 * HOUR;

type Entry =
  | { outcome: 'already stored' | 'already resolved' }
  | { outcome: 'passed on live'; until: number }
  | { outcome: 'failed'; until: number; failures: number; rank: Rank };

const SETTLED = {
  'already stored': { outcome: 'already stored' },
  'already resolved': { outcome: 'already resolved' },
} as const;

/** What became of recent hashes, in memory only and by event time. A forgotten hash is looked up in the store again. */
export class History {
  private readonly entries = new LRUCache<string, Entry>({ max: REMEMBERED_HASHES });

  constructor(private readonly firstBackOffMs: number) {}

  /** Why the event that is being delivered needs no work, if it doesn't. */
  reasonToSkip(lead: Lead): string | undefined {
    const entry = this.entries.get(lead.infohash);
    switch (entry?.outcome) {
      case 'failed':
        // A better lead, such as an announce after a bare query, is worth a try at once.
        if (lead.type !== 'sighting' || rankOf(lead) < entry.rank) return undefined;
        return lead.time < entry.until ? 'backing off' : undefined;
      case 'passed on live':
        return lead.time < entry.until && !sourceWaits() ? 'already resolved' : undefined;
      default:
        return entry?.outcome;
    }
  }

  settled(infohash: string, outcome: keyof typeof SETTLED): void {
    this.entries.set(infohash, SETTLED[outcome]);
  }

  /** A sink may shed a live torrent, so that it was passed on proves nothing for long, nor to a source that commits. */
  passedOnLive(infohash: string, time: number): void {
    this.entries.set(infohash, { outcome: 'passed on live', until: time + HOUR });
  }

  failed({ infohash, lastSeen, rank }: Job): void {
    const earlier = this.entries.get(infohash);
    const failures = earlier?.outcome === 'failed' && earlier.rank <= rank ? earlier.failures + 1 : 1;
    const backOff = Math.min(this.firstBackOffMs * 1000 * 4 ** Math.min(failures - 1, 32), LONGEST_BACK_OFF);
    const best = earlier?.outcome === 'failed' && earlier.rank < rank ? earlier.rank : rank;
    this.entries.set(infohash, { outcome: 'failed', until: lastSeen + backOff, failures, rank: best });
  }
}
