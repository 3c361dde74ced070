import type { Stage } from '../../engine/stage.js';
import { useDht, type Backlog, type DhtAccess } from '../../services/dht.js';
import { CacheStrategy } from './caches.js';
import { FolderStrategy } from './folder.js';
import type { Slots } from './job-queue.js';
import type { Found, Job, Missed, Strategy } from './job.js';
import { slotsFor, type ResolveOptions } from './options.js';
import { PeerStrategy } from './peers.js';

/** The places that the options name, in the order to ask them. */
export class Strategies {
  private readonly all: Strategy[] = [];
  private folder: FolderStrategy | undefined;
  private peers: PeerStrategy | undefined;
  private dht: DhtAccess | undefined;
  private isOpen = false;
  private readonly via: ReadonlySet<'peers' | 'caches'>;
  /** What a hash comes to when no place has anything to say about it. */
  readonly nowhere: Missed;

  constructor(
    private readonly options: ResolveOptions,
    private readonly stage: Stage,
  ) {
    const { offline } = stage.run.settings;
    this.via = new Set(offline ? [] : options.via);
    if (options.folder) this.nowhere = { reason: 'not in folder', explanation: `${options.folder} doesn't have it` };
    else if (offline) this.nowhere = { reason: 'offline', explanation: 'this run opens no connections' };
    else this.nowhere = { reason: 'not asked', explanation: 'there is no place to ask' };
  }

  get slots(): Slots {
    const { concurrency, flows } = this.options;
    return concurrency ? { all: concurrency, walking: concurrency } : slotsFor(this.dht?.flows ?? flows);
  }

  get hasFlowsToSpare(): boolean {
    return this.dht?.hasFlowsToSpare ?? true;
  }

  get isShortOfConnections(): boolean {
    return this.peers?.isShortOfConnections ?? false;
  }

  /** Everything is closed again when `signal` aborts. `backlog` paces the DHT's sampling. */
  async open(signal: AbortSignal, backlog: () => Backlog): Promise<void> {
    const { options, stage, all } = this;
    // Even without peers to ask, the pipeline's `dht` source decides the host that caches are asked from.
    const access = this.via.size > 0 ? await useDht(stage, options) : undefined;
    const dht = (this.dht = this.via.has('peers') ? access : undefined);
    if (options.folder) all.push((this.folder = await FolderStrategy.open(options.folder, stage, signal)));
    if (signal.aborted) return;
    for (const place of this.via) {
      if (place === 'caches')
        all.push(...options.caches.map((url) => new CacheStrategy(url.reveal(), options, stage, () => access?.host)));
      else if (dht) all.push((this.peers = new PeerStrategy(options, stage, dht)));
    }
    const withdrawBacklog = dht?.reportBacklog(backlog);
    signal.addEventListener('abort', () => {
      withdrawBacklog?.();
      for (const strategy of all) strategy.close?.();
    });
    this.isOpen = true;
  }

  /** False where a miss is certain. It is cheap, since a replay asks it of every sighting. */
  mayHave(infohash: string): boolean {
    if (this.via.size > 0) return true;
    return this.isOpen ? this.inFolder(infohash) : this.options.folder !== '';
  }

  inFolder(infohash: string): boolean {
    return this.folder?.has(infohash) ?? false;
  }

  /** A miss is counted under the first place's reason, and explained for all. */
  async find(job: Job, signal: AbortSignal): Promise<Found | Missed> {
    const misses: Missed[] = [];
    for (const strategy of this.all) {
      const result = await strategy.find(job, signal);
      if (result && 'details' in result) return result;
      if (result) misses.push(result);
      if (signal.aborted || job.given) break;
    }
    if (!misses[0]) return this.nowhere;
    return { ...misses[0], explanation: misses.map(({ explanation }) => explanation).join('; ') };
  }
}
