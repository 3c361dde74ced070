import type { Clock } from '../../base/clock.js';
import { formatEndpoint, type Endpoint } from '../endpoint.js';
import { RecentMap } from '../../base/recent-map.js';
import { Turnstile } from './turnstile.js';

/** 0 means no limit. */
export interface Limits {
  packetsPerSecond: number;
  destinationsPerSecond: number;
  /** To one address within any 10 s, answers included, from all nodes together. */
  packetsPerAddress: number;
}

/** Kinds of work that share a scarce budget equally. `direct` is a query to a node that is known to have the answer. */
export type Lane = 'upkeep' | 'sample' | 'direct' | 'lookup' | 'connection';

/** libtorrent ignores an address for 5 minutes once it has sent 50 packets in 10 s. */
export const SAFE_PACKETS_PER_ADDRESS = 45;
const ADDRESS_WINDOW_MS = 10_000;
/** Of an address's packets, this part may go at once. Queries stop short of that, to leave room for answers. */
const [ANSWER_BURST, QUERY_BURST] = [0.27, 0.18];
/** Queries may take this part of the packets, so that the nodes never fall silent. */
const QUERY_SHARE = 0.75;
/** How far ahead of the rate a burst may run. Common answers stop first, so a flood of them starves nothing else. */
const [COMMON_AHEAD_MS, VALUED_AHEAD_MS] = [500, 1000];
/** A router forgets an idle UDP flow after 30 s at the earliest. */
const FLOW_PERIOD_MS = 15_000;
const BACK_OFF_MS = 5000;
const MAX_REMEMBERED = 500_000;

/** A steady rate with bursts, kept as the time when all that was spent is paid for. */
class Pace {
  private paidAt = 0;
  private readonly stepMs: number;

  constructor(perSecond: number) {
    this.stepMs = perSecond && 1000 / perSecond;
  }

  /** Milliseconds until one more may be spent. */
  wait(now: number, aheadMs: number): number {
    // More debt than can be run up means that the clock was set back.
    if (this.paidAt > now + VALUED_AHEAD_MS + this.stepMs) this.paidAt = now;
    return Math.max(this.paidAt - now - aheadMs, 0);
  }

  spend(now: number): 0 {
    this.paidAt = Math.max(this.paidAt, now) + this.stepMs;
    return 0;
  }
}

/** Decides what may be sent when, for all our nodes and connections together. */
export class Budget {
  private readonly packets: Pace;
  private readonly packetGate: Turnstile<Lane>;
  private readonly destinationGate: Turnstile<Lane>;
  private readonly addressGates = new Map<string, Turnstile<Lane>>();
  /** For each address, a `Pace` as a bare number. */
  private readonly addresses = new RecentMap<number>(ADDRESS_WINDOW_MS / 2, MAX_REMEMBERED);
  private readonly flows = new RecentMap<true>(FLOW_PERIOD_MS, MAX_REMEMBERED);
  private readonly addressStepMs: number;
  private backedOffAt = -Infinity;

  constructor(
    private readonly limits: Limits,
    private readonly clock: Clock,
  ) {
    const packets = (this.packets = new Pace(limits.packetsPerSecond));
    const queries = new Pace(limits.packetsPerSecond * QUERY_SHARE);
    const destinations = new Pace(limits.destinationsPerSecond);
    this.addressStepMs = ADDRESS_WINDOW_MS / (limits.packetsPerAddress * (1 - ANSWER_BURST));
    this.packetGate = new Turnstile(clock, () => {
      const now = clock.now();
      const wait = Math.max(packets.wait(now, VALUED_AHEAD_MS), queries.wait(now, COMMON_AHEAD_MS / 2));
      return wait || packets.spend(now) || queries.spend(now);
    });
    this.destinationGate = new Turnstile(clock, () => {
      const now = clock.now();
      const backOff = Math.max(BACK_OFF_MS - Math.abs(now - this.backedOffAt), 0);
      return backOff || destinations.wait(now, VALUED_AHEAD_MS) || destinations.spend(now);
    });
  }

  /** How many queries and connections each overall limit is holding back. */
  get waiting(): { packets: number; destinations: number } {
    return { packets: this.packetGate.waiting, destinations: this.destinationGate.waiting };
  }

  /** Spends a packet on an answer, or names the limit that forbids it. An answer never waits. */
  spendOnAnswer(address: string, isValued: boolean, now: number): 'packet budget' | 'asker limit' | undefined {
    if (this.packets.wait(now, isValued ? VALUED_AHEAD_MS : COMMON_AHEAD_MS) > 0) return 'packet budget';
    if (this.takeForAddress(address, ANSWER_BURST, now) > 0) return 'asker limit';
    this.packets.spend(now);
    return undefined;
  }

  /** Resolves when a query may be sent, or on abort. */
  async awaitQuery(localPort: number, to: Endpoint, lane: Lane, signal: AbortSignal): Promise<void> {
    const { clock, flows, addressGates } = this;
    const flow = `${localPort} ${formatEndpoint(to)}`;
    if (!flows.get(flow, clock.now())) await this.destinationGate.pass(lane, signal);
    if (signal.aborted) return;
    flows.set(flow, true, clock.now());
    await this.packetGate.pass(lane, signal);
    // Last, since any later wait could bunch up the packets that it has spaced.
    const take = (): number => this.takeForAddress(to.address, QUERY_BURST, clock.now());
    const gate = addressGates.get(to.address) ?? new Turnstile<Lane>(clock, take);
    addressGates.set(to.address, gate);
    await gate.pass(lane, signal);
    if (gate.waiting === 0 && addressGates.get(to.address) === gate) addressGates.delete(to.address);
  }

  /** Every connection is a new entry in a router's table, even to a known address. */
  awaitConnection(signal: AbortSignal): Promise<void> {
    return this.destinationGate.pass('connection', signal);
  }

  /** For when the system refuses to send, as it does once its connection table is full. */
  backOff(): void {
    this.backedOffAt = this.clock.now();
  }

  private takeForAddress(address: string, burst: number, now: number): number {
    const { packetsPerAddress } = this.limits;
    if (packetsPerAddress === 0) return 0;
    const paidAt = Math.max(this.addresses.get(address, now) ?? 0, now);
    const wait = paidAt - now - Math.max(packetsPerAddress * burst - 1, 0) * this.addressStepMs;
    if (wait > 0) return Math.min(wait, ADDRESS_WINDOW_MS);
    return this.addresses.set(address, paidAt + this.addressStepMs, now) ? 0 : ADDRESS_WINDOW_MS;
  }
}
