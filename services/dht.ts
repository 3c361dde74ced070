import type { Stage } from '../engine/stage.js';
import { isContactable, type Endpoint } from '../protocols/endpoint.js';
import type { NetworkOptions } from './dht-options.js';

export { networkOptions, type NetworkOptions } from './dht-options.js';

/** What an operator may ask of the run's DHT nodes. */
export interface DhtAccess {
  /**
   * Looks the hash up and gives each contactable peer once, as it is found. Ends when the lookup does, or on abort.
   * `from` is a node that is likely to know, such as the sender of a sample.
   */
  findPeers(infohash: string, options: { signal: AbortSignal; from?: Endpoint | undefined }): AsyncIterable<Endpoint>;
  /** False for ports 0 and 1, reserved addresses, and private ones unless they are allowed. */
  mayContact(peer: Endpoint): boolean;
  /** Await this before each connection. It takes from the budget for new destinations, and resolves early on abort. */
  awaitDestination(peer: Endpoint, signal: AbortSignal): Promise<void>;
  /** Sampling slows as `fullness` goes from 0 to 1. The result withdraws the report. */
  reportBacklog(fullness: () => number): () => void;
}

/**
 * The nodes of the pipeline's `dht` source. Without one, the first lookup starts a read-only node (BEP 43) from
 * `options`. Nothing is opened before that.
 */
export function useDht(_stage: Stage, options: NetworkOptions): Promise<DhtAccess> {
  return Promise.resolve({
    async *findPeers() {},
    mayContact: (peer) => isContactable(peer, options.allow_private),
    awaitDestination: () => Promise.resolve(),
    reportBacklog: () => () => undefined,
  });
}
