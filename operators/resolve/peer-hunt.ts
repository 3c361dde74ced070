import { isIP } from 'node:net';
import type { Clock } from '../../base/clock.js';
import { formatEndpoint, type Endpoint } from '../../protocols/endpoint.js';
import { furthest, type PeerFailure } from '../../protocols/peer/failure.js';
import type { FetchRequest, MetadataFetcher } from '../../protocols/peer/fetcher.js';
import type { DhtAccess } from '../../services/dht.js';
import type { Job } from './job.js';
import type { SampleCredit } from './sample-credit.js';

const PEERS_AT_ONCE = 4;
/** While flows are short, a hash stops at the smaller number: a list of dead peers is likely to go on as it began. */
const [MAX_PEERS, MAX_PEERS_WHILE_SHORT] = [40, 16];
/** Most live peers answer within this, and then no other is dialled and no lookup made. */
const HEAD_START_MS = 1500;
/** While flows are short, a peer that has taken the connection gets this long, since it will most likely deliver. */
const OPEN_HEAD_START_MS = 8000;

export interface SearchContext {
  dht: DhtAccess;
  fetcher: MetadataFetcher;
  credit: SampleCredit;
  clock: Clock;
}

/**
 * Asks one hash's peers until one delivers: those that events named, then those of the node that sampled it, then those
 * that a walk finds. A walk, or a second transport, gives far fewer torrents for its flows than the next hash would. So
 * they are left out while flows are short, unless the job needs every way.
 */
export class PeerHunt {
  /** The peers asked so far. */
  readonly asked = new Set<string>();
  private readonly candidates: Endpoint[];
  private lookup: AsyncIterator<Endpoint> | undefined;
  private lookupState: 'idle' | 'busy' | 'ended' = 'idle';
  private fetching = 0;
  private latest: Endpoint | undefined;
  private mayAskAnother = true;
  private cancelHeadStart: (() => void) | undefined;
  private failure: PeerFailure = 'no peers';
  private hasEnded = false;
  private resolve: (outcome: Buffer | PeerFailure) => void = () => undefined;
  private reject: (error: unknown) => void = () => undefined;

  constructor(
    private readonly job: Job,
    private readonly patienceMs: number,
    private readonly context: SearchContext,
    private readonly signal: AbortSignal,
  ) {
    this.candidates = [...job.peers];
  }

  /** Fetches that are still under way afterwards end with `signal`. */
  run(): Promise<Buffer | PeerFailure> {
    return new Promise((resolve, reject) => {
      [this.resolve, this.reject] = [resolve, reject];
      this.job.onPeer = (peer) => {
        this.candidates.unshift(peer);
        this.advance();
      };
      this.signal.addEventListener('abort', () => this.end(this.failure));
      this.advance();
    });
  }

  private end(outcome: Buffer | PeerFailure): void {
    this.hasEnded = true;
    this.job.onPeer = undefined;
    this.cancelHeadStart?.();
    if (this.lookupState === 'idle') this.lookup?.return?.().catch(this.reject);
    this.resolve(outcome);
  }

  private advance(): void {
    if (this.hasEnded || !this.mayAskAnother || this.fetching === PEERS_AT_ONCE) return;
    if (this.asked.size < (this.isThorough() ? MAX_PEERS : MAX_PEERS_WHILE_SHORT)) {
      for (let peer = this.candidates.shift(); peer; peer = this.candidates.shift()) {
        if (this.isWorthAsking(peer)) return void this.ask(peer).catch(this.reject);
      }
      if (this.lookupState === 'idle') this.findAnother().catch(this.reject);
      if (this.lookupState === 'busy') return;
    }
    if (this.fetching === 0) this.end(this.failure);
  }

  private isThorough(): boolean {
    return this.job.needsEveryWay || this.context.dht.hasFlowsToSpare;
  }

  private isWorthAsking(peer: Endpoint): boolean {
    // An address from a file or a topic could be a host name, which the system would look up.
    return isIP(peer.address) !== 0 && !this.asked.has(formatEndpoint(peer)) && this.context.dht.mayContact(peer);
  }

  private async ask(peer: Endpoint): Promise<void> {
    const { clock } = this.context;
    const allowAnother = (): void => {
      this.cancelHeadStart?.();
      this.mayAskAnother = true;
      this.advance();
    };
    const giveHeadStart = (ms: number): void => {
      if (this.latest !== peer || this.hasEnded) return;
      this.cancelHeadStart?.();
      this.cancelHeadStart = clock.after(ms, allowAnother);
    };
    let hasDialled = false;
    // The head start counts from the dial: time spent waiting for a budget is no sign of a dead peer.
    const onDial = (): void => {
      if (hasDialled) return;
      hasDialled = true;
      giveHeadStart(HEAD_START_MS);
    };
    this.asked.add(formatEndpoint(peer));
    this.latest = peer;
    this.mayAskAnother = false;
    this.fetching++;
    const { infohash } = this.job;
    const outcome = await this.fetch(peer, {
      infohash,
      signal: this.signal,
      patienceMs: this.patienceMs,
      triesEveryWay: () => this.isThorough(),
      onDial,
      onOpen: () => (this.isThorough() ? undefined : giveHeadStart(OPEN_HEAD_START_MS)),
    });
    this.fetching--;
    if (typeof outcome !== 'string') return this.end(outcome);
    this.failure = furthest(this.failure, outcome);
    // A peer that fails late has already had another asked in its place.
    if (this.latest === peer) allowAnother();
    else this.advance();
  }

  /** While flows are short there is no walk, so a peer that no event named is dialled on the sampled node's credit. */
  private async fetch(peer: Endpoint, request: FetchRequest): Promise<Buffer | PeerFailure> {
    const { fetcher, credit } = this.context;
    const { sampler, peers } = this.job;
    if (!sampler || peers.includes(peer) || this.isThorough()) return fetcher.fetch(peer, request);
    return (await credit.spend(sampler, this.signal, () => fetcher.fetch(peer, request))) ?? 'poor sample';
  }

  private async findAnother(): Promise<void> {
    const { infohash, sampler: from } = this.job;
    const { dht } = this.context;
    this.lookupState = 'busy';
    const mayWalk = (): boolean => this.isThorough();
    this.lookup ??= dht.findPeers(infohash, { signal: this.signal, from, mayWalk })[Symbol.asyncIterator]();
    const next = await this.lookup.next();
    this.lookupState = next.done ? 'ended' : 'idle';
    if (!next.done) this.candidates.push(next.value);
    this.advance();
  }
}
