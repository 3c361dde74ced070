import { randomInt } from 'node:crypto';
import { sleep, type Clock } from '../../base/clock.js';
import { RecentKeys } from '../../base/recent-keys.js';
import { formatEndpoint } from '../endpoint.js';
import type { Contact } from './contact.js';
import { LONGEST_EMBARGO_MS, type Embargoes } from './embargoes.js';
import { isRouted } from './flow-table.js';
import { randomIdNear } from './node-id.js';
import type { Outcome, Rpc } from './rpc.js';

/** The key space is swept by an ID's first byte, with a few nodes waiting in each region. */
const [REGIONS, WAITING_PER_REGION] = [256, 16];
const MAX_IN_FLIGHT = 10_000;
/** Queries that wait for the budget can't be called back when the backlog grows, so only this much of the rate may. */
const UNSENT_SECONDS = 0.2;
/** About the depth of a table in the public DHT. */
const DEEPEST_BUCKET = 24;
/** BEP 51's longest interval. It also stands for a node that names none, or has no support. */
const DEFAULT_INTERVAL_MS = 6 * 3_600_000;
const SHORTEST_INTERVAL_MS = 10_000;
const RETRY_MS = 60_000;
/**
 * A torrent is announced to the 8 nodes nearest to its hash, so neighbours give the same hashes and the same dead peers.
 * In a DHT of millions, a few dozen nodes share this many bits. Once one has given a sample, the others wait.
 */
const [NEIGHBOURHOOD_BITS, NEIGHBOURHOOD_REST_MS, MAX_RESTING] = [18, 10 * 60_000, 50_000];
/** Sampling slows down as the backlog grows, and stops here, since replies under way will add to it. */
export const STOP_AT_FULLNESS = 0.5;
const [IDLE_MS, REFILL_MS, MAX_CATCH_UP_MS] = [100, 5000, 500];

export interface SamplerParts {
  rpc: Pick<Rpc, 'ask'>;
  clock: Clock;
  embargoes: Embargoes;
  /** The rate while there is no backlog. */
  perSecond(): number;
  /** How full the queue that samples end in is, from 0 to 1. */
  backlog(): number;
  /** Nodes to come back to when no new ones are heard of. */
  knownContacts(): Contact[];
}

/** Asks the nodes that we hear of for BEP 51 samples, region after region. The hashes reach the `Wire` as replies. */
export class Sampler {
  /** Nodes that have given a sample. */
  sampled = 0;
  private readonly regions = Array.from({ length: REGIONS }, () => new Map<string, Contact>());
  private readonly inFlight = new Map<string, Promise<void>>();
  private readonly unsent = new Set<string>();
  /** The node that has lately given a sample, by its neighbourhood. */
  private readonly sampledNear = new RecentKeys<string>(MAX_RESTING, NEIGHBOURHOOD_REST_MS);
  private cursor = 0;
  private askedAt = -Infinity;

  constructor(private readonly parts: SamplerParts) {}

  /** The part of the full rate that the backlog allows. */
  get pace(): number {
    return Math.max(1 - this.parts.backlog() / STOP_AT_FULLNESS, 0);
  }

  /** The rate at which it could sample: none once it has run out of nodes to ask. */
  get capacity(): number {
    const hasNodes = this.parts.clock.now() - this.askedAt < REFILL_MS || this.pace === 0;
    return hasNodes ? this.parts.perSecond() : 0;
  }

  offer(contact: Contact): void {
    const region = this.regions[contact.id.readUInt8(0)];
    if (!region || !this.isDue(contact, this.parts.clock.now())) return;
    region.set(formatEndpoint(contact), contact);
    // The node heard of longest ago is the likeliest to be gone.
    const [oldest = ''] = region.keys();
    if (region.size > WAITING_PER_REGION) region.delete(oldest);
  }

  /** Ends after `signal` has aborted, once every node that was asked has its embargo. */
  async run(signal: AbortSignal): Promise<void> {
    const { clock } = this.parts;
    let [credit, creditedAt, refilledAt] = [0, clock.now(), clock.now()];
    while (!signal.aborted) {
      const now = clock.now();
      const perSecond = this.parts.perSecond();
      const rate = (perSecond * this.pace) / 1000;
      credit = Math.min(credit + Math.abs(now - creditedAt) * rate, 1 + MAX_CATCH_UP_MS * rate);
      creditedAt = now;
      for (; credit >= 1 && this.mayAskAnother(perSecond); credit--) {
        const contact = this.next(now);
        if (!contact) break;
        this.askedAt = now;
        this.inFlight.set(formatEndpoint(contact), this.sample(contact, signal));
      }
      if (credit >= 1 && Math.abs(now - refilledAt) >= REFILL_MS) {
        refilledAt = now;
        for (const contact of this.parts.knownContacts()) this.offer(contact);
      }
      await sleep(clock, IDLE_MS, signal);
    }
    await Promise.all(this.inFlight.values());
  }

  private mayAskAnother(perSecond: number): boolean {
    return this.inFlight.size < Math.min(MAX_IN_FLIGHT, 4 * perSecond) && this.unsent.size < perSecond * UNSENT_SECONDS;
  }

  private next(now: number): Contact | undefined {
    for (let step = 0; step < REGIONS; step++) {
      const region = this.regions[(this.cursor = (this.cursor + 1) % REGIONS)] ?? new Map<string, Contact>();
      for (const [key, contact] of region) {
        region.delete(key);
        if (!this.inFlight.has(key) && this.isDue(contact, now)) return contact;
      }
    }
    return undefined;
  }

  private isDue(contact: Contact, now: number): boolean {
    const sampled = this.sampledNear.get(neighbourhoodOf(contact), now);
    return (sampled === undefined || sampled === formatEndpoint(contact)) && !this.parts.embargoes.covers(contact, now);
  }

  private async sample(contact: Contact, signal: AbortSignal): Promise<void> {
    const key = formatEndpoint(contact);
    // Far buckets name the same long-lived nodes everywhere. A target at any depth brings out the others too.
    const target = randomIdNear(contact.id, randomInt(DEEPEST_BUCKET + 1));
    this.unsent.add(key);
    let outcome = await this.parts.rpc.ask(
      contact,
      { method: 'sample_infohashes', target },
      { purpose: 'sample', signal, onSent: () => this.unsent.delete(key) },
    );
    this.inFlight.delete(key);
    const hasLeft = !this.unsent.delete(key);
    const now = this.parts.clock.now();
    const samples = typeof outcome === 'string' ? undefined : outcome.reply.samples;
    if (samples) this.sampled++;
    if (samples?.length) this.sampledNear.set(neighbourhoodOf(contact), key, now);
    // A stop ends the wait for a reply, but the node has been asked all the same.
    if (outcome === 'unsent' && signal.aborted && hasLeft) outcome = 'silent';
    this.parts.embargoes.impose(contact, now + pauseAfter(outcome, contact));
  }
}

function neighbourhoodOf({ id }: Contact): string {
  return String(id.readUInt32BE(0) >>> (32 - NEIGHBOURHOOD_BITS));
}

function pauseAfter(outcome: Outcome, node: Contact): number {
  // A silent node may have named an interval in a reply that was lost. Only a private network has too few to wait it out.
  if (outcome === 'silent') return isRouted(node) ? DEFAULT_INTERVAL_MS : RETRY_MS;
  if (outcome === 'unsent') return RETRY_MS;
  if (outcome === 'refused' || !outcome.reply.samples || outcome.reply.interval === undefined)
    return DEFAULT_INTERVAL_MS;
  return Math.min(Math.max(outcome.reply.interval * 1000, SHORTEST_INTERVAL_MS), LONGEST_EMBARGO_MS);
}
