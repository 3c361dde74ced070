import { LRUCache } from 'lru-cache';
import { Observable } from 'rxjs';
import { defineOperator } from '../../engine/component.js';
import { withHolds } from '../../engine/flow.js';
import { sizeOf, type Torrent, type WeirEvent } from '../../events/index.js';
import type { Step } from '../../engine/plan.js';
import { dhtHashes } from '../../protocols/torrent.js';

/** Hours of a crawl's new hashes, where a fetch follows its sighting within minutes. */
const MAX_WANTED = 200_000;
/** For torrents whose sighting is still in a queue, or comes later in the capture. */
const MAX_WAITING_BYTES = 64 * 2 ** 20;

/**
 * A step that stands in for the peers of the `resolve` after it. It adds a captured torrent to the stream only when
 * that torrent's hash has come this far, so the filters before `resolve` decide as they would live.
 */
export function capturedTorrents(captured: Observable<Torrent>): Step {
  const { definition } = defineOperator({
    name: 'captured-torrents',
    summary: 'Adds the torrents of a capture whose hashes pass',
    delivery: 'Past its bounds it forgets the oldest hash or waiting torrent, and counts it.',
    options: {},
    example: {},
    create: (_, stage) =>
      withHolds(
        (input) =>
          new Observable<WeirEvent>((subscriber) => {
            let forgottenHashes = 0;
            const wanted = new LRUCache<string, true>({
              max: MAX_WANTED,
              dispose(_value, _hash, reason) {
                if (reason === 'evict' && forgottenHashes++ === 0)
                  stage.gauges.set('hashes forgotten', () => forgottenHashes);
              },
            });
            const waiting = new LRUCache<string, Torrent>({
              maxSize: MAX_WAITING_BYTES,
              sizeCalculation: (torrent) => Math.min(sizeOf(torrent), MAX_WAITING_BYTES / 2),
              dispose(torrent, hash, reason) {
                // A hybrid waits under both of its hashes, and is lost with the second.
                if (reason === 'evict' && hash === dhtHashes(torrent).at(-1))
                  stage.drop('too many wait for their hash');
              },
            });
            const offer = (torrent: Torrent): void => {
              const hashes = dhtHashes(torrent);
              if (hashes.some((hash) => wanted.has(hash))) subscriber.next(torrent);
              else for (const hash of hashes) waiting.set(hash, torrent);
            };
            const next = (event: WeirEvent): void => {
              subscriber.next(event);
              if (event.type !== 'sighting') return;
              wanted.set(event.infohash, true);
              const torrent = waiting.get(event.infohash);
              if (!torrent) return;
              for (const hash of dhtHashes(torrent)) waiting.delete(hash);
              subscriber.next(torrent);
            };
            subscriber.add(captured.subscribe(offer));
            return input.subscribe({
              next,
              error: (error) => subscriber.error(error),
              complete: () => subscriber.complete(),
            });
          }),
      ),
  });
  return { definition, options: {} };
}
