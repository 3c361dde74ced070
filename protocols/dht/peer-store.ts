import { LRUCache } from 'lru-cache';
import { compactEndpoint, ENDPOINT_BYTES, type Endpoint, type Family } from '../endpoint.js';

export const PEER_LIFE_MS = 30 * 60_000;
export const SAMPLE_INTERVAL_MS = 60_000;
const [MAX_PEERS, MAX_PEERS_PER_TORRENT, SAMPLE_SIZE] = [100_000, 100, 20];

interface StoredPeer {
  /** The compact endpoint in latin1. A small Buffer would keep its whole pool alive. */
  compact: string;
  announcedAt: number;
}

/** The peers that have announced to our nodes. When it is full, the torrent announced longest ago is evicted. */
export class PeerStore {
  /** Newest peer first. */
  private readonly torrents = new LRUCache<string, StoredPeer[]>({
    maxSize: MAX_PEERS,
    sizeCalculation: (peers) => peers.length,
  });
  private sampled = { hashes: [] as string[], at: -Infinity };

  get size(): number {
    return this.torrents.size;
  }

  add(infohash: Buffer, peer: Endpoint, now: number): void {
    const key = infohash.toString('latin1');
    const compact = compactEndpoint(peer).toString('latin1');
    const others = (this.torrents.peek(key) ?? []).filter((stored) => stored.compact !== compact);
    this.torrents.set(key, [{ compact, announcedAt: now }, ...others.slice(0, MAX_PEERS_PER_TORRENT - 1)]);
  }

  /** Compact endpoints in latin1, newest first. */
  peers(infohash: Buffer, family: Family, now: number): string[] {
    const stored = this.torrents.size > 0 ? this.torrents.peek(infohash.toString('latin1')) : undefined;
    if (!stored) return [];
    return stored
      .filter(
        ({ compact, announcedAt }) => compact.length === ENDPOINT_BYTES[family] && now - announcedAt < PEER_LIFE_MS,
      )
      .map(({ compact }) => compact);
  }

  /** BEP 51: random hashes in latin1, the same ones for an interval. */
  sample(now: number): string[] {
    this.expire(now);
    const isComplete = this.sampled.hashes.length === Math.min(SAMPLE_SIZE, this.size);
    if (isComplete && now - this.sampled.at < SAMPLE_INTERVAL_MS) return this.sampled.hashes;
    const all = [...this.torrents.keys()];
    const hashes: string[] = [];
    while (hashes.length < SAMPLE_SIZE && all.length > 0) {
      hashes.push(...all.splice(Math.floor(Math.random() * all.length), 1));
    }
    this.sampled = { hashes, at: now };
    return hashes;
  }

  private expire(now: number): void {
    for (;;) {
      const [oldest] = this.torrents.rvalues() as Iterable<StoredPeer[]>;
      if (!oldest?.[0] || now - oldest[0].announcedAt < PEER_LIFE_MS) return;
      this.torrents.pop();
    }
  }
}
