import { inSlices } from '../../base/slices.js';
import type { Stage } from '../../engine/stage.js';
import { FormatError } from '../../protocols/format-error.js';
import type { PeerFailure } from '../../protocols/peer/failure.js';
import { MetadataFetcher } from '../../protocols/peer/fetcher.js';
import { infoDetails } from '../../protocols/torrent.js';
import type { DhtAccess } from '../../services/dht.js';
import { RANKS, type Found, type Job, type Missed, type Strategy } from './job.js';
import { connectionsFor, type ResolveOptions } from './options.js';
import { PeerHunt } from './peer-hunt.js';
import { SampleCredit } from './sample-credit.js';
import { StallWatch } from './stalls.js';

/** A live hash will be seen again. One whose source waits won't, so it queues longer for a busy peer. */
const HELD_PATIENCE = 8;

/** These say nothing about the torrent: other settings, or a sample from another node, may cure them. */
const OUR_FAULTS: PeerFailure[] = ['poor sample', 'unreachable', 'peer busy', 'too large', 'out of sockets'];

const EXPLANATIONS: Record<PeerFailure, string> = {
  'no peers': 'nobody is known to share it at an address that may be contacted',
  'poor sample': 'the other peers that its sampled node named have delivered too little',
  unreachable: 'this machine has no route to its peers',
  'peer busy': 'other fetches kept its peers busy',
  'timed out': 'no peer answered in time',
  refused: "its peers' ports are closed",
  'hung up': 'its peers closed the connection, as they do once they have removed a torrent',
  'bad reply': "its peers don't follow the protocol",
  'no metadata': "its peers don't have the metadata or don't share it",
  'too large': 'the metadata is larger than max_size',
  'bad hash': "what its peers sent doesn't match the hash",
  'out of sockets': 'this process may open no more files',
};

/** Gets metadata from the torrent's own peers. */
export class PeerStrategy implements Strategy {
  private fetcher: MetadataFetcher | undefined;
  private readonly stalls: StallWatch;
  private readonly credit: SampleCredit;

  constructor(
    private readonly options: ResolveOptions,
    private readonly stage: Stage,
    private readonly dht: DhtAccess,
  ) {
    this.stalls = new StallWatch(stage);
    this.credit = new SampleCredit(stage.run.clock);
    stage.gauges.set('connections', () => this.fetcher?.openConnections ?? 0);
    stage.gauges.set('over uTP', () => this.fetcher?.fetched.utp ?? 0);
    stage.gauges.set('encrypted', () => this.fetcher?.fetched.encrypted ?? 0);
  }

  get isShortOfConnections(): boolean {
    return (this.fetcher?.openConnections ?? 0) >= this.connections;
  }

  private get connections(): number {
    return this.options.connections ?? connectionsFor(this.dht.flows);
  }

  async find(job: Job, signal: AbortSignal): Promise<Found | Missed | undefined> {
    const patienceMs = this.options.timeout * (job.held.sourceWaits ? HELD_PATIENCE : 1);
    const { dht, stage, credit } = this;
    const fetcher = (this.fetcher ??= this.newFetcher());
    const search = new PeerHunt(job, patienceMs, { dht, fetcher, credit, clock: stage.run.clock }, signal);
    const outcome = await search.run();
    if (signal.aborted) return undefined;
    if (typeof outcome !== 'string') {
      this.stalls.succeeded();
      return read(outcome);
    }
    // Bare hashes fail all day on a healthy network.
    if (job.rank !== RANKS.get_peers) this.stalls.failed(outcome);
    const asked = search.asked.size > 0 ? ` (${search.asked.size} asked)` : '';
    const outlastsRun = outcome === 'no peers' ? dht.isAnswering : !OUR_FAULTS.includes(outcome);
    return { reason: outcome, explanation: `${outcome}: ${EXPLANATIONS[outcome]}${asked}`, outlastsRun };
  }

  close(): void {
    this.fetcher?.close();
  }

  /** Not before the first hash, since the pipeline's `dht` source sets the flows when it starts. */
  private newFetcher(): MetadataFetcher {
    const { options, stage, dht } = this;
    return new MetadataFetcher({
      clock: stage.run.clock,
      host: () => dht.host,
      connections: this.connections,
      connectMs: options.connect_timeout,
      replyMs: options.timeout,
      maxBytes: options.max_size,
      bytesInFlight: options.bytes_in_flight,
      beforeDial: (origin, to, signal) => dht.awaitConnection(origin, to, signal),
      returnPathTo: (peer) => dht.returnPathTo(peer),
    });
  }
}

async function read(info: Buffer): Promise<Found | Missed> {
  try {
    return { details: await inSlices(infoDetails(info)), info };
  } catch (error) {
    if (!(error instanceof FormatError)) throw error;
    return {
      reason: 'not a torrent',
      explanation: `the metadata matches the hash, but ${error.message}`,
      outlastsRun: true,
    };
  }
}
