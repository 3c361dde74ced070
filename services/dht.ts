import type { RunContext, Service } from '../engine/run.js';
import type { Stage } from '../engine/stage.js';
import { Budget } from '../protocols/dht/budget.js';
import type { Dht } from '../protocols/dht/dht.js';
import { findPeers, type PeerSearch } from '../protocols/dht/peer-search.js';
import { scrapeSwarm, type SwarmSize } from '../protocols/dht/swarm-size.js';
import { isContactable, type Endpoint } from '../protocols/endpoint.js';
import { limitsOf, startNodes } from './dht-nodes.js';
import type { NetworkOptions } from './dht-options.js';

export { networkOptions, type NetworkOptions } from './dht-options.js';

const LOOKUP_ONLY = { port: 0, nodes: 1, ids: 'spread', read_only: true, samples_per_second: 0 } as const;
const ANSWERING_FOR_MS = 60_000;

/** What an operator may ask of the run's DHT nodes. */
export interface DhtAccess {
  /** The local address in force, for connections to leave from. A source's is known only once that has started. */
  readonly host: string | undefined;
  /** Whether any node has replied within the last minute. If not, a lookup that found nothing proves nothing. */
  readonly isAnswering: boolean;
  /**
   * Looks the hash up and gives each contactable peer once, as it is found. Ends when the lookup does, or on abort.
   * `from` is a node that is likely to know, such as the sender of a sample.
   */
  findPeers(infohash: string, search: PeerSearch): AsyncIterable<Endpoint>;
  /** BEP 33. Gives nothing if no node answered. */
  scrape(infohash: string, signal: AbortSignal): Promise<SwarmSize | undefined>;
  /** False for ports 0 and 1, reserved addresses, and private ones unless they are allowed. */
  mayContact(peer: Endpoint): boolean;
  /** Await this before each connection. It takes from the budget for new destinations, and resolves early on abort. */
  awaitDestination(peer: Endpoint, signal: AbortSignal): Promise<void>;
  /** Sampling slows as `fullness` goes from 0 to 1. The result withdraws the report. */
  reportBacklog(fullness: () => number): () => void;
}

/** The nodes, budget and backlog that a run's components share. */
export class SharedDht {
  /** The `dht` source, once it has started. */
  owner: Stage | undefined;
  options: NetworkOptions | undefined;
  starting: Promise<Dht> | undefined;
  running: Dht | undefined;
  readonly backlogs = new Set<() => number>();
  private budget: Budget | undefined;

  constructor(private readonly run: RunContext) {}

  /** The first caller's limits hold. That is the source where there is one, since its events start all other work. */
  budgetFor(options: NetworkOptions): Budget {
    return (this.budget ??= new Budget(limitsOf(options), this.run.clock));
  }

  backlog(): number {
    return Math.max(0, ...[...this.backlogs].map((fullness) => fullness()));
  }

  /** Puts other nodes in the place of those that are running, if any are. */
  start(options: NetworkOptions, open: () => Promise<Dht>): Promise<Dht> {
    this.options = options;
    this.starting = this.close().then(async () => (this.running = await open()));
    return this.starting;
  }

  async close(): Promise<void> {
    (await this.starting?.catch(() => undefined))?.close();
  }
}

export const sharedDht: Service<SharedDht> = { open: (run) => new SharedDht(run), close: (shared) => shared.close() };

/**
 * The nodes of the pipeline's `dht` source. Without one, the first lookup starts a read-only node (BEP 43) from
 * `options`. Nothing is opened before that.
 */
export async function useDht(stage: Stage, options: NetworkOptions): Promise<DhtAccess> {
  const { run } = stage;
  const shared = await run.use(sharedDht);
  const inForce = (): NetworkOptions => shared.options ?? options;
  const startOwn = async (): Promise<Dht> => {
    const dht = await startNodes(stage, { ...options, ...LOOKUP_ONLY }, { budget: shared.budgetFor(options) });
    dht.run().catch((error: unknown) => run.fail(error));
    return dht;
  };
  const nodes = async (): Promise<Dht | undefined> =>
    run.settings.offline || run.stopped.aborted ? undefined : (shared.starting ?? shared.start(options, startOwn));
  return {
    get host() {
      return inForce().host;
    },
    get isAnswering() {
      return run.clock.now() - (shared.running?.health.lastReplyAt ?? -Infinity) < ANSWERING_FOR_MS;
    },
    async *findPeers(infohash, search) {
      const dht = await nodes();
      if (dht) yield* findPeers(dht, Buffer.from(infohash, 'hex'), search);
    },
    async scrape(infohash, signal) {
      const dht = await nodes();
      return dht && scrapeSwarm(dht, Buffer.from(infohash, 'hex'), signal);
    },
    mayContact: (peer) => shared.running?.mayContact(peer) ?? isContactable(peer, inForce().allow_private),
    awaitDestination: (_peer, signal) => shared.budgetFor(inForce()).awaitConnection(signal),
    reportBacklog(fullness) {
      shared.backlogs.add(fullness);
      return () => void shared.backlogs.delete(fullness);
    },
  };
}
