import { isIP } from 'node:net';
import type { Clock } from '../../base/clock.js';
import { formatEndpoint, type Endpoint } from '../../protocols/endpoint.js';
import { furthest, type PeerFailure } from '../../protocols/peer/failure.js';
import type { MetadataFetcher } from '../../protocols/peer/fetcher.js';
import type { DhtAccess } from '../../services/dht.js';
import type { Job } from './job.js';

const PEERS_AT_ONCE = 4;
const MAX_PEERS = 40;
/** Most live peers answer within this, and then no other is dialled and no lookup made. */
const HEAD_START_MS = 1500;

export interface SearchContext {
  dht: DhtAccess;
  fetcher: MetadataFetcher;
  clock: Clock;
}

/** Asks one hash's peers until one delivers: those that events named first, then those that a DHT lookup finds. */
export class PeerHunt {
  /** The peers asked so far. */
  readonly asked = new Set<string>();
  private readonly candidates: Endpoint[];
  private lookup: AsyncIterator<Endpoint> | undefined;
  private lookupState: 'idle' | 'busy' | 'ended' = 'idle';
  private fetching = 0;
  private mayAskAnother = true;
  private cancelHeadStart: (() => void) | undefined;
  private failure: PeerFailure = 'no peers';
  private readonly ending = new AbortController();
  private resolve: (outcome: Buffer | PeerFailure) => void = () => undefined;
  private reject: (error: unknown) => void = () => undefined;

  constructor(
    private readonly job: Job,
    private readonly patienceMs: number,
    private readonly context: SearchContext,
  ) {
    this.candidates = [...job.peers];
  }

  async run(signal: AbortSignal): Promise<Buffer | PeerFailure> {
    const abort = (): void => this.end(this.failure);
    signal.addEventListener('abort', abort);
    this.job.onPeer = (peer) => {
      this.candidates.unshift(peer);
      this.advance();
    };
    try {
      return await new Promise((resolve, reject) => {
        [this.resolve, this.reject] = [resolve, reject];
        this.advance();
      });
    } finally {
      abort();
      this.job.onPeer = undefined;
      signal.removeEventListener('abort', abort);
    }
  }

  private end(outcome: Buffer | PeerFailure): void {
    this.resolve(outcome);
    this.cancelHeadStart?.();
    // Any reason will do: the default one builds a stack trace.
    this.ending.abort(true);
  }

  private advance(): void {
    if (this.ending.signal.aborted || !this.mayAskAnother || this.fetching === PEERS_AT_ONCE) return;
    if (this.asked.size < MAX_PEERS) {
      for (let peer = this.candidates.shift(); peer; peer = this.candidates.shift()) {
        if (this.isWorthAsking(peer)) return void this.ask(peer).catch(this.reject);
      }
      if (this.lookupState === 'idle') this.findAnother().catch(this.reject);
      if (this.lookupState === 'busy') return;
    }
    if (this.fetching === 0) this.end(this.failure);
  }

  private isWorthAsking(peer: Endpoint): boolean {
    // An address from a file or a topic could be a host name, which the system would look up.
    return isIP(peer.address) !== 0 && !this.asked.has(formatEndpoint(peer)) && this.context.dht.mayContact(peer);
  }

  private async ask(peer: Endpoint): Promise<void> {
    const { fetcher, clock } = this.context;
    const allowAnother = (): void => {
      this.mayAskAnother = true;
      this.advance();
    };
    let hasDialled = false;
    // The head start counts from the dial: time spent waiting for a budget is no sign of a dead peer.
    const onDial = (): void => {
      if (hasDialled) return;
      hasDialled = true;
      this.cancelHeadStart?.();
      this.cancelHeadStart = clock.after(HEAD_START_MS, allowAnother);
    };
    this.asked.add(formatEndpoint(peer));
    this.mayAskAnother = false;
    this.fetching++;
    const { infohash } = this.job;
    const outcome = await fetcher.fetch(peer, {
      infohash,
      signal: this.ending.signal,
      patienceMs: this.patienceMs,
      onDial,
    });
    this.fetching--;
    if (typeof outcome !== 'string') return this.end(outcome);
    this.failure = furthest(this.failure, outcome);
    allowAnother();
  }

  private async findAnother(): Promise<void> {
    const { infohash, sampler: from } = this.job;
    const { dht } = this.context;
    this.lookupState = 'busy';
    this.lookup ??= dht.findPeers(infohash, { signal: this.ending.signal, from })[Symbol.asyncIterator]();
    const next = await this.lookup.next();
    this.lookupState = next.done ? 'ended' : 'idle';
    if (!next.done) this.candidates.push(next.value);
    this.advance();
  }
}
