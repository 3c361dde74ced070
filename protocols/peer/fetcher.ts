import { LRUCache } from 'lru-cache';
import type { Clock } from '../../base/clock.js';
import { familyOf, formatEndpoint, type Endpoint } from '../endpoint.js';
import { Semaphore } from '../../base/semaphore.js';
import { MetadataExchange, type ExchangeLimits, type ExchangeResult } from './exchange.js';
import { furthest, type PeerFailure } from './failure.js';
import type { Link, LinkListener } from './link.js';
import { dialTcp } from './tcp.js';
import { UtpSocket } from './utp-socket.js';
import { WAYS, waysLeft, type Way } from './ways.js';

/** libtorrent's listen queue holds five, and a crawler should not crowd out a peer's real partners. */
const CONNECTIONS_PER_ADDRESS = 4;
const REMEMBERED_PEERS = 20_000;
const SILENT_PEER_REST_MS = 60_000;

export interface FetcherOptions {
  clock: Clock;
  /** The local address to dial from. It is asked for late, since the run's DHT source may set it. */
  host?(): string | undefined;
  connections: number;
  connectMs: number;
  replyMs: number;
  maxBytes: number;
  bytesInFlight: number;
  /** Awaited before each connection. */
  beforeDial?(peer: Endpoint, signal: AbortSignal): Promise<void>;
}

export interface FetchRequest {
  infohash: string;
  /** Ends the fetch, whose outcome then means nothing. */
  signal: AbortSignal;
  /** How long to wait for a turn while other fetches keep the peer's address busy. */
  patienceMs: number;
  onDial?(): void;
}

/** Fetches metadata from peers, in whichever way each one takes, within the budgets for connections and bytes. */
export class MetadataFetcher {
  openConnections = 0;
  /** How many successful fetches took more than plain TCP. */
  readonly fetched = { utp: 0, encrypted: 0 };
  private readonly connections: Semaphore;
  private readonly addresses = new Map<string, Semaphore>();
  /** The way that a peer took last time, or until when a silent one is left alone. */
  private readonly peers = new LRUCache<string, Way | number>({ max: REMEMBERED_PEERS });
  private readonly limits: ExchangeLimits;
  private readonly utp: Record<4 | 6, UtpSocket>;

  constructor(private readonly options: FetcherOptions) {
    const { clock } = options;
    this.connections = new Semaphore(options.connections);
    this.limits = { ...options, bytesInFlight: new Semaphore(options.bytesInFlight) };
    this.utp = { 4: new UtpSocket(4, clock), 6: new UtpSocket(6, clock) };
  }

  /** Verified metadata, or why the peer gave none. */
  async fetch(peer: Endpoint, request: FetchRequest): Promise<Buffer | PeerFailure> {
    const host = this.options.host?.();
    // Dialling from another address would go around the user's choice, which may be a VPN.
    if (host !== undefined && host !== '::' && familyOf(host) !== familyOf(peer.address)) return 'unreachable';
    const turns = this.addresses.get(peer.address) ?? new Semaphore(CONNECTIONS_PER_ADDRESS);
    this.addresses.set(peer.address, turns);
    if (!turns.tryTake() && !(await this.awaitTurn(turns, request))) return 'peer busy';
    try {
      return await this.tryWays(peer, request);
    } finally {
      turns.give();
      if (turns.isIdle) this.addresses.delete(peer.address);
    }
  }

  /** Call it after aborting the fetches. */
  close(): void {
    this.utp[4].close();
    this.utp[6].close();
  }

  private awaitTurn(turns: Semaphore, { signal, patienceMs }: FetchRequest): Promise<boolean> {
    return new Promise((resolve) => {
      const end = (granted: boolean): void => {
        cancelTimer();
        withdraw();
        signal.removeEventListener('abort', giveUp);
        resolve(granted);
      };
      const giveUp = (): void => end(false);
      const cancelTimer = this.options.clock.after(patienceMs, giveUp);
      const withdraw = turns.request(1, () => end(true));
      signal.addEventListener('abort', giveUp);
    });
  }

  private async tryWays(peer: Endpoint, request: FetchRequest): Promise<Buffer | PeerFailure> {
    const { clock } = this.options;
    const key = formatEndpoint(peer);
    const known = this.peers.get(key);
    if (typeof known === 'number' && clock.now() < known) return 'timed out';
    let failure: PeerFailure = 'unreachable';
    let ways = typeof known === 'object' ? [known] : WAYS;
    for (let way = ways[0]; way; way = ways[0]) {
      let result = await this.connect(peer, way, request);
      if (result?.wasUnlucky) result = await this.connect(peer, way, request);
      if (!result) return failure;
      const { outcome, reached } = result;
      if (reached === 'handshake') this.peers.set(key, way);
      else if (way === known) this.peers.delete(key);
      if (typeof outcome !== 'string') {
        if (way.transport === 'utp') this.fetched.utp++;
        if (way.encrypted) this.fetched.encrypted++;
        return outcome;
      }
      // Once the peer has understood us, its refusals of other ways say nothing.
      failure = reached === 'handshake' ? outcome : furthest(failure, outcome);
      if (failure === 'timed out' && reached !== 'handshake' && way.transport === 'utp') {
        this.peers.set(key, clock.now() + SILENT_PEER_REST_MS);
      }
      ways = waysLeft(ways.slice(1), way, result);
    }
    return failure;
  }

  /** One connection. Undefined if the request was aborted. */
  private async connect(peer: Endpoint, way: Way, request: FetchRequest): Promise<ExchangeResult | undefined> {
    const { infohash, signal } = request;
    if (!(await this.connections.take(signal))) return undefined;
    try {
      await this.options.beforeDial?.(peer, signal);
      if (signal.aborted) return undefined;
      this.openConnections++;
      request.onDial?.();
      const result = await new Promise<ExchangeResult>((resolve) => {
        const abort = (): void => exchange.ended('hung up');
        const dial = (listener: LinkListener): Link => this.dial(peer, way, listener);
        const exchange = new MetadataExchange(infohash, way.encrypted, dial, this.limits, (result) => {
          this.openConnections--;
          signal.removeEventListener('abort', abort);
          resolve(result);
        });
        signal.addEventListener('abort', abort);
      });
      return signal.aborted ? undefined : result;
    } finally {
      this.connections.give();
    }
  }

  private dial(peer: Endpoint, { transport }: Way, listener: LinkListener): Link {
    const host = this.options.host?.();
    const localAddress = host === '::' || host === '0.0.0.0' ? undefined : host;
    if (transport === 'tcp') return dialTcp(peer, localAddress, listener);
    return this.utp[familyOf(peer.address)].dial(peer, localAddress, listener);
  }
}
