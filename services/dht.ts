import type { RunContext, Service } from '../engine/run.js';
import type { Stage } from '../engine/stage.js';
import type { ReturnPath } from '../protocols/dht/announcers.js';
import { Budget } from '../protocols/dht/budget.js';
import type { Dht } from '../protocols/dht/dht.js';
import type { Origin } from '../protocols/dht/flow-table.js';
import { findPeers, type PeerQuery } from '../protocols/dht/peer-search.js';
import { STOP_AT_FULLNESS } from '../protocols/dht/sampler.js';
import { scrapeSwarm, type SwarmSize } from '../protocols/dht/swarm-size.js';
import { isContactable, type Endpoint } from '../protocols/endpoint.js';
import { canFillFlows, limitsOf, type Backlog } from './dht-limits.js';
import { startNodes } from './dht-nodes.js';
import type { NetworkOptions } from './dht-options.js';

export type { Backlog } from './dht-limits.js';
export { networkOptions, type NetworkOptions } from './dht-options.js';

const LOOKUP_ONLY = { port: 0, nodes: 1, ids: 'spread', read_only: true, samples_per_second: 0 } as const;

/** What an operator may ask of the run's DHT nodes. */
export interface DhtAccess {
  /** The local address in force, for connections to leave from. A source's is known only once that has started. */
  readonly host: string | undefined;
  /** The `flows` in force. */
  readonly flows: number;
  /** Whether work with poor chances would take nothing from better work. On a private network it never does. */
  readonly hasFlowsToSpare: boolean;
  /** Whether any node has replied within the last minute. If not, a lookup that found nothing proves nothing. */
  readonly isAnswering: boolean;
  /**
   * Looks the hash up and gives each contactable peer once, as it is found. Ends when the lookup does, or on abort.
   * `from` is a node that is likely to know, such as the sender of a sample.
   */
  findPeers(infohash: string, query: PeerQuery): AsyncIterable<Endpoint>;
  /** BEP 33. Gives nothing if no node answered. */
  scrape(infohash: string, signal: AbortSignal): Promise<SwarmSize | undefined>;
  /** False for ports 0 and 1, reserved addresses, and private ones unless they are allowed. */
  mayContact(peer: Endpoint): boolean;
  /** Takes a flow for a connection, and gives what to call when that has ended. It gives nothing on abort. */
  awaitConnection(
    origin: Origin,
    to: Endpoint,
    signal: AbortSignal,
  ): Promise<((wasAnswered: boolean) => void) | undefined>;
  /** The way back to a peer that has just announced to one of our nodes. */
  returnPathTo(peer: Endpoint): ReturnPath | undefined;
  /** Sampling slows as the backlog grows. The result withdraws the report. */
  reportBacklog(backlog: () => Backlog): () => void;
}

/** The nodes, budget and backlog that a run's components share. */
export class SharedDht {
  /** The `dht` source, once it has started. */
  owner: Stage | undefined;
  options: NetworkOptions | undefined;
  starting: Promise<Dht> | undefined;
  running: Dht | undefined;
  readonly backlogs = new Set<() => Backlog>();
  private budget: Budget | undefined;

  constructor(private readonly run: RunContext) {}

  /** The first caller's limits hold. That is the source where there is one, since its events start all other work. */
  budgetFor(options: NetworkOptions): Budget {
    return (this.budget ??= new Budget(limitsOf(options), this.run.clock));
  }

  /** The worst of the resolvers' backlogs. */
  backlog(): Backlog | undefined {
    return [...this.backlogs].map((backlog) => backlog()).sort((a, b) => b.fullness - a.fullness)[0];
  }

  get hasFlowsToSpare(): boolean {
    if (!this.budget || this.budget.flowsInUse === 0) return true;
    if (this.running && canFillFlows(this.running)) return false;
    return this.budget.hasSpareCapacity && (this.backlog()?.fullness ?? 0) < STOP_AT_FULLNESS / 2;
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
    const parts = { budget: shared.budgetFor(options), backlog: () => shared.backlog() };
    const dht = await startNodes(stage, { ...options, ...LOOKUP_ONLY }, parts);
    dht.run().catch((error: unknown) => run.fail(error));
    return dht;
  };
  const nodes = async (): Promise<Dht | undefined> =>
    run.settings.offline || run.stopped.aborted ? undefined : (shared.starting ?? shared.start(options, startOwn));
  return {
    get host() {
      return inForce().host;
    },
    get flows() {
      return inForce().flows;
    },
    get hasFlowsToSpare() {
      return shared.hasFlowsToSpare;
    },
    get isAnswering() {
      return shared.running?.health.isAnswering ?? false;
    },
    async *findPeers(infohash, query) {
      const dht = await nodes();
      if (dht) yield* findPeers(dht, Buffer.from(infohash, 'hex'), query);
    },
    async scrape(infohash, signal) {
      const dht = await nodes();
      return dht && scrapeSwarm(dht, Buffer.from(infohash, 'hex'), signal);
    },
    mayContact: (peer) => shared.running?.mayContact(peer) ?? isContactable(peer, inForce().allow_private),
    async awaitConnection(origin, to, signal) {
      return (await shared.budgetFor(inForce()).awaitFlow(origin, to, 'connection', signal))?.hold(run.clock);
    },
    returnPathTo: (peer) => shared.running?.announcers.pathTo(peer, run.clock.now()),
    reportBacklog(backlog) {
      shared.backlogs.add(backlog);
      return () => void shared.backlogs.delete(backlog);
    },
  };
}
