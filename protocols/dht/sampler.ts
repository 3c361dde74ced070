import { randomInt } from 'node:crypto';
import { sleep, type Clock } from '../../base/clock.js';
import { formatEndpoint } from '../endpoint.js';
import type { Contact } from './contact.js';
import { Embargoes } from './embargoes.js';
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
const [SHORTEST_INTERVAL_MS, LONGEST_INTERVAL_MS] = [10_000, 7 * 86_400_000];
const RETRY_MS = 60_000;
/** Sampling slows down as the backlog grows, and stops here, since replies under way will add to it. */
export const STOP_AT_FULLNESS = 0.5;
const [IDLE_MS, REFILL_MS, MAX_CATCH_UP_MS] = [100, 5000, 500];

export interface SamplerParts {
  rpc: Pick<Rpc, 'ask'>;
  clock: Clock;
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
  private readonly embargoes = new Embargoes();
  private readonly inFlight = new Set<string>();
  private readonly unsent = new Set<string>();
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
    if (!region || this.embargoes.covers(contact, this.parts.clock.now())) return;
    region.set(formatEndpoint(contact), contact);
    // The node heard of longest ago is the likeliest to be gone.
    const [oldest = ''] = region.keys();
    if (region.size > WAITING_PER_REGION) region.delete(oldest);
  }

  async run(signal: AbortSignal): Promise<void> {
    const { clock } = this.parts;
    let [credit, creditedAt, refilledAt] = [0, clock.now(), clock.now()];
    while (!signal.aborted) {
      const now = clock.now();
      const perSecond = this.parts.perSecond();
      const rate = (perSecond * this.pace) / 1000;
      credit = Math.min(credit + Math.abs(now - creditedAt) * rate, 1 + MAX_CATCH_UP_MS * rate);
      creditedAt = now;
      for (; credit >= 1 && this.hasRoom(perSecond); credit--) {
        const contact = this.next(now);
        if (!contact) break;
        this.askedAt = now;
        void this.sample(contact, signal);
      }
      if (credit >= 1 && Math.abs(now - refilledAt) >= REFILL_MS) {
        refilledAt = now;
        for (const contact of this.parts.knownContacts()) this.offer(contact);
      }
      await sleep(clock, IDLE_MS, signal);
    }
  }

  private hasRoom(perSecond: number): boolean {
    return this.inFlight.size < Math.min(MAX_IN_FLIGHT, 4 * perSecond) && this.unsent.size < perSecond * UNSENT_SECONDS;
  }

  private next(now: number): Contact | undefined {
    for (let step = 0; step < REGIONS; step++) {
      const region = this.regions[(this.cursor = (this.cursor + 1) % REGIONS)] ?? new Map<string, Contact>();
      for (const [key, contact] of region) {
        region.delete(key);
        if (!this.inFlight.has(key) && !this.embargoes.covers(contact, now)) return contact;
      }
    }
    return undefined;
  }

  private async sample(contact: Contact, signal: AbortSignal): Promise<void> {
    const key = formatEndpoint(contact);
    // Far buckets name the same long-lived nodes everywhere. A target at any depth brings out the others too.
    const target = randomIdNear(contact.id, randomInt(DEEPEST_BUCKET + 1));
    this.inFlight.add(key);
    this.unsent.add(key);
    const outcome = await this.parts.rpc.ask(
      contact,
      { method: 'sample_infohashes', target },
      { purpose: 'sample', signal, onSent: () => this.unsent.delete(key) },
    );
    this.inFlight.delete(key);
    this.unsent.delete(key);
    if (typeof outcome !== 'string' && outcome.reply.samples) this.sampled++;
    this.embargoes.impose(contact, this.parts.clock.now() + pauseAfter(outcome, contact));
  }
}

function pauseAfter(outcome: Outcome, node: Contact): number {
  // A silent node may have named an interval in a reply that was lost. Only a private network has too few to wait it out.
  if (outcome === 'silent') return isRouted(node) ? DEFAULT_INTERVAL_MS : RETRY_MS;
  if (outcome === 'unsent') return RETRY_MS;
  if (outcome === 'refused' || !outcome.reply.samples || outcome.reply.interval === undefined)
    return DEFAULT_INTERVAL_MS;
  return Math.min(Math.max(outcome.reply.interval * 1000, SHORTEST_INTERVAL_MS), LONGEST_INTERVAL_MS);
}
