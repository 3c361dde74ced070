import type { Stage } from '../../engine/stage.js';
import { TorrentCache } from '../../protocols/torrent-cache.js';
import { RANKS, type Found, type Job, type Missed, type Strategy } from './job.js';
import type { ResolveOptions } from './options.js';

const WARN_EVERY_MS = 600_000;

/** Gets .torrent files from one HTTP cache. */
export class CacheStrategy implements Strategy {
  private readonly cache: TorrentCache;
  private nextWarning = 0;

  constructor(
    template: string,
    private readonly options: ResolveOptions,
    private readonly stage: Stage,
    host: () => string | undefined,
  ) {
    const { cache_rate: perSecond, timeout: timeoutMs, max_size: maxBytes } = options;
    this.cache = new TorrentCache(template, { clock: stage.run.clock, perSecond, timeoutMs, maxBytes, host });
  }

  close(): void {
    this.cache.close();
  }

  async find(job: Job, signal: AbortSignal): Promise<Found | Missed | undefined> {
    const { cache, stage } = this;
    if (!job.held.sourceWaits) {
      // Requests are too scarce for hashes that are mostly no torrents, and a live crawl can't wait at a cache's pace.
      if (job.rank === RANKS.get_peers) return undefined;
      if (cache.backlogMs > this.options.timeout) return { reason: 'cache busy', explanation: `${cache.name}: busy` };
    }
    const answer = await cache.get(job.infohash, signal);
    if (signal.aborted) return undefined;
    if ('details' in answer) return answer;
    const explanation = `${cache.name}: ${answer.cause}`;
    if (answer.reason === 'cache failed' && stage.run.clock.now() >= this.nextWarning) {
      this.nextWarning = stage.run.clock.now() + WARN_EVERY_MS;
      stage.warn(`the cache ${explanation}`);
    }
    return { reason: answer.reason, explanation, outlastsRun: answer.reason === 'not in cache' };
  }
}
