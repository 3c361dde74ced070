import { setMaxListeners } from 'node:events';
import type { Magnet, Sighting, Torrent } from '../../events/index.js';
import { holdInQueue, type Hold } from '../../engine/hold.js';
import type { Lane } from '../../engine/lanes.js';
import { currentTicket, sourceWaits } from '../../engine/ticket.js';
import { parseEndpoint, type Endpoint } from '../../protocols/endpoint.js';
import type { TorrentDetails } from '../../protocols/torrent.js';

export type Lead = Sighting | Magnet | Torrent;

/** How likely a hash is to give a torrent, best first. Most hashes in `get_peers` queries are no torrents at all. */
export const RANKS = { announce: 0, sample: 1, get_peers: 2 } as const;
export type Rank = (typeof RANKS)[keyof typeof RANKS];

export function rankOf(lead: Lead): Rank {
  return lead.type === 'sighting' ? RANKS[lead.kind] : RANKS.announce;
}

const MAX_NAMED_PEERS = 16;

/** The lane of the event being delivered, if its source goes back to its last commit after a kill or a rebalance. */
export function laneWithPosition(): Lane | undefined {
  const { input, lane } = currentTicket()?.options ?? {};
  return input === 'position' ? lane : undefined;
}

/** An occasion to work on a hash. */
export interface Occasion {
  infohash: string;
  /** The times of its first event and its latest. */
  since: number;
  time: number;
  lane: Lane | undefined;
  rank: Rank;
  isRequested: boolean;
  sourceWaits: boolean;
}

/** The work on one hash, and all that the events about it have told us. */
export class Job {
  readonly infohash: string;
  rank: Rank;
  held: Hold = holdInQueue();
  lane = laneWithPosition();
  /** The latest event time, from which a back-off counts. */
  lastSeen: number;
  /** Announcers, and the peers that a link names. */
  readonly peers: Endpoint[] = [];
  onPeer: ((peer: Endpoint) => void) | undefined;
  /** A node that gave the hash as a sample, and so knows peers for it. */
  sampler: Endpoint | undefined;
  /** The user's request, if there is one. */
  magnet: Magnet | undefined;
  /** The torrent itself, if an event has brought it. */
  given: Torrent | undefined;
  /** Whether it has passed triage. */
  isChecked = false;
  hasEnded = false;
  private running: AbortController | undefined;

  constructor(readonly first: Lead) {
    this.infohash = first.infohash;
    this.rank = rankOf(first);
    this.lastSeen = first.time;
    this.learn(first);
  }

  /** Whether a link or the torrent itself has come, and not only sightings. */
  get isRequested(): boolean {
    return this.magnet !== undefined || this.given !== undefined;
  }

  /** A live hash that somebody merely asked for. It takes a walk, and is mostly no torrent. */
  get isLongShot(): boolean {
    return this.rank === RANKS.get_peers && !this.held.sourceWaits;
  }

  /** Whether it gets a walk and every way to each peer, however short flows are: it was asked for, or has no other hope. */
  get needsEveryWay(): boolean {
    return this.isRequested || (!this.isLongShot && this.peers.length === 0 && !this.sampler);
  }

  get occasion(): Occasion {
    const { infohash, lastSeen: time, rank, isRequested, held, first, lane } = this;
    return { infohash, since: first.time, time, lane, rank, isRequested, sourceWaits: held.sourceWaits };
  }

  /** Gives a signal that aborts when the job ends. Most jobs end in triage, and never need one. */
  start(): AbortSignal {
    this.running = new AbortController();
    setMaxListeners(0, this.running.signal);
    return this.running.signal;
  }

  end(): void {
    this.hasEnded = true;
    // Any reason will do: the default one builds a stack trace.
    this.running?.abort(true);
  }

  /** Call it while `lead` is being delivered. */
  learn(lead: Lead): void {
    // One ticket is enough: if the result is lost, that source delivers the hash again.
    // After a rebalance it must be a new one, since windows further on no longer count the old lane's events.
    const isStale = this.lane !== undefined && !this.lane.of.current.includes(this.lane);
    if (sourceWaits() && (!this.held.sourceWaits || isStale)) {
      this.held.release();
      this.held = holdInQueue();
      this.lane = laneWithPosition();
    }
    if (rankOf(lead) < this.rank) this.rank = rankOf(lead);
    this.lastSeen = Math.max(this.lastSeen, lead.time);
    if (lead.type === 'torrent') {
      this.given ??= lead;
    } else if (lead.type === 'magnet') {
      this.magnet ??= lead;
      for (const peer of lead.peers.flatMap((text) => parseEndpoint(text) ?? [])) this.addPeer(peer);
    } else if (lead.address !== undefined && lead.port !== undefined) {
      const sender = { address: lead.address, port: lead.port };
      if (lead.kind === 'announce') this.addPeer(sender);
      else if (lead.kind === 'sample') this.sampler ??= sender;
    }
  }

  private addPeer(peer: Endpoint): void {
    const isKnown = this.peers.some(({ address, port }) => address === peer.address && port === peer.port);
    if (isKnown || this.peers.length === MAX_NAMED_PEERS) return;
    this.peers.push(peer);
    this.onPeer?.(peer);
  }
}

export interface Found {
  details: TorrentDetails;
  /** The metadata, where peers sent it. */
  info?: Buffer;
}

export interface Missed {
  /** Fixed words, by which misses are counted. */
  reason: string;
  /** For the user who asked for this torrent. */
  explanation: string;
  /** Whether it says something about the torrent, so that a restart should not try it afresh. */
  outlastsRun?: boolean;
}

/** A place to get torrents from. It gives nothing when the job is not for it. */
export interface Strategy {
  find(job: Job, signal: AbortSignal): Promise<Found | Missed | undefined>;
  close?(): void;
}
