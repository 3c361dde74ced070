import type { Socket } from 'node:dgram';
import { LRUCache } from 'lru-cache';
import type { Clock } from '../../base/clock.js';
import type { ReturnPath } from '../dht/announcers.js';
import type { Origin } from '../dht/flow-table.js';
import { familyOf, formatEndpoint, type Endpoint } from '../endpoint.js';
import { Semaphore } from '../../base/semaphore.js';
import { MetadataExchange, type ExchangeLimits, type ExchangeResult } from './exchange.js';
import { furthest, type PeerFailure } from './failure.js';
import type { Link, LinkListener } from './link.js';
import { dialTcp, localAddressOf } from './tcp.js';
import { TransportOdds } from './transport-odds.js';
import { UtpSocket } from './utp-socket.js';
import { WAYS, waysLeft, type Way } from './ways.js';

/** libtorrent's listen queue holds five, and a crawler should not crowd out a peer's real partners. */
const CONNECTIONS_PER_ADDRESS = 4;
const REMEMBERED_PEERS = 20_000;
const SILENT_PEER_REST_MS = 60_000;
/** Time for a SYN and one repeat. Waiting longer gains few peers, and each repeat prolongs the router's entry. */
const QUICK_CONNECT_MS = 2500;
/** Stands for the port of our own uTP socket, which the system picks. */
const OWN_UTP_PORT = 0;

/** A peer that didn't answer. One that had a single try is left alone only by fetches that would give it no more. */
interface Rest {
  until: number;
  hadEveryWay: boolean;
}

export interface FetcherOptions {
  clock: Clock;
  /** The local address to dial from. It is asked for late, since the run's DHT source may set it. */
  host?(): string | undefined;
  connections: number;
  connectMs: number;
  replyMs: number;
  maxBytes: number;
  bytesInFlight: number;
  /** Awaited before each connection. What it gives is called when that has ended. */
  beforeDial?(origin: Origin, to: Endpoint, signal: AbortSignal): Promise<((wasAnswered: boolean) => void) | undefined>;
  returnPathTo?(peer: Endpoint): ReturnPath | undefined;
}

export interface FetchRequest {
  infohash: string;
  /** Ends the fetch, whose outcome then means nothing. */
  signal: AbortSignal;
  /** How long to wait for a turn while other fetches keep the peer's address busy. */
  patienceMs: number;
  /** If not, a peer that is silent on the likelier transport is given up soon. Default: yes. */
  triesEveryWay?(): boolean;
  onDial?(): void;
  onOpen?: () => void;
}

/** Fetches metadata from peers, in whichever way each one takes, within the budgets for connections and bytes. */
export class MetadataFetcher {
  openConnections = 0;
  /** How many successful fetches took more than plain TCP. */
  readonly fetched = { utp: 0, encrypted: 0 };
  readonly odds = new TransportOdds();
  private readonly connections: Semaphore;
  private readonly addresses = new Map<string, Semaphore>();
  /** The way that a peer took last time, or how long a silent one is left alone. */
  private readonly peers = new LRUCache<string, Way | Rest>({ max: REMEMBERED_PEERS });
  private readonly limits: ExchangeLimits;
  private readonly utp: Record<4 | 6, UtpSocket>;
  private readonly lentUtp = new Map<Socket, UtpSocket>();

  constructor(private readonly options: FetcherOptions) {
    const { clock, connectMs, replyMs, maxBytes } = options;
    this.connections = new Semaphore(options.connections);
    this.limits = { clock, connectMs, replyMs, maxBytes, bytesInFlight: new Semaphore(options.bytesInFlight) };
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
    for (const socket of [this.utp[4], this.utp[6], ...this.lentUtp.values()]) socket.close();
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
    const triesEveryWay = (): boolean => request.triesEveryWay?.() ?? true;
    const key = formatEndpoint(peer);
    const path = this.options.returnPathTo?.(peer);
    const memory = this.peers.get(key);
    const isResting = memory && 'until' in memory && clock.now() < memory.until;
    if (isResting && !path && (memory.hadEveryWay || !triesEveryWay())) return 'timed out';
    const known = memory && 'transport' in memory && (path || memory.transport !== 'return') ? memory : undefined;
    let isGuessing = !known && !path;
    const guess = isGuessing && !triesEveryWay() ? this.odds.choose() : this.odds.best;
    let failure: PeerFailure = 'unreachable';
    let ways = known ? [known] : WAYS[path ? 'return' : guess];
    for (let way = ways[0]; way; way = ways[0]) {
      const route = way.transport === 'return' ? path : undefined;
      const isQuick = route !== undefined || !triesEveryWay();
      let result = await this.connect(peer, way, route, isQuick, request);
      if (result?.wasUnlucky) result = await this.connect(peer, way, route, isQuick, request);
      if (!result) return failure;
      const { outcome, reached } = result;
      ways = waysLeft(ways.slice(1), way, result);
      if (isGuessing && ways[0]?.transport !== guess) {
        this.odds.note(guess, reached === 'handshake');
        isGuessing = false;
      }
      if (reached === 'handshake') this.peers.set(key, way);
      else if (way === known) this.peers.delete(key);
      if (typeof outcome !== 'string') {
        if (way.transport !== 'tcp') this.fetched.utp++;
        if (way.encrypted) this.fetched.encrypted++;
        return outcome;
      }
      // Once the peer has understood us, its refusals of other ways say nothing.
      failure = reached === 'handshake' ? outcome : furthest(failure, outcome);
      // Few peers that are silent on one transport take the other, so a fresh peer is the better bet.
      const givesUp = isQuick && !route && reached === 'nothing' && outcome !== 'hung up';
      if (failure === 'timed out' && reached !== 'handshake' && !known && (givesUp || ways.length === 0)) {
        this.peers.set(key, { until: clock.now() + SILENT_PEER_REST_MS, hadEveryWay: !givesUp });
      }
      // A peer that has hung up on uTP, plain and encrypted, has most likely removed the torrent.
      const hasDeclined = way.transport !== 'tcp' && reached !== 'nothing' && ways[0]?.transport === 'tcp';
      if (givesUp || (hasDeclined && !triesEveryWay())) break;
    }
    return failure;
  }

  /** One connection. Undefined if the request was aborted. */
  private async connect(
    peer: Endpoint,
    way: Way,
    path: ReturnPath | undefined,
    isQuick: boolean,
    request: FetchRequest,
  ): Promise<ExchangeResult | undefined> {
    const { infohash, signal } = request;
    if (!(await this.connections.take(signal))) return undefined;
    let wasAnswered = false;
    let release: ((wasAnswered: boolean) => void) | undefined;
    try {
      const origin = way.transport === 'tcp' ? 'tcp' : (path?.localPort ?? OWN_UTP_PORT);
      release = await this.options.beforeDial?.(origin, path?.to ?? peer, signal);
      if (signal.aborted) return undefined;
      this.openConnections++;
      request.onDial?.();
      const connectMs = Math.min(this.limits.connectMs, isQuick ? QUICK_CONNECT_MS : Infinity);
      const limits = { ...this.limits, connectMs, onOpen: request.onOpen };
      const result = await new Promise<ExchangeResult>((resolve) => {
        const abort = (): void => exchange.ended('timed out');
        const dial = (listener: LinkListener): Link => this.dial(peer, way, path, listener);
        const exchange = new MetadataExchange(infohash, way.encrypted, dial, limits, (result) => {
          this.openConnections--;
          signal.removeEventListener('abort', abort);
          resolve(result);
        });
        signal.addEventListener('abort', abort);
      });
      wasAnswered = result.reached !== 'nothing' || result.outcome === 'refused' || result.outcome === 'hung up';
      return signal.aborted ? undefined : result;
    } finally {
      release?.(wasAnswered);
      this.connections.give();
    }
  }

  private dial(peer: Endpoint, { transport }: Way, path: ReturnPath | undefined, listener: LinkListener): Link {
    const family = familyOf(peer.address);
    const localAddress = localAddressOf(this.options.host?.());
    if (transport === 'tcp') return dialTcp(peer, localAddress, listener);
    if (!path) return this.utp[family].dial(peer, localAddress, listener);
    const utp = this.lentUtp.get(path.socket) ?? new UtpSocket(family, this.options.clock, path.socket);
    this.lentUtp.set(path.socket, utp);
    return utp.dial(path.to, localAddress, listener);
  }
}
