import { sleep, type Clock } from '../../base/clock.js';
import { TokenBuckets } from '../../base/token-bucket.js';
import { familyOf, type Endpoint, type Family } from '../endpoint.js';
import { FlowTable, isRouted, type Flow, type Origin } from './flow-table.js';
import { routerKindFor, UDP_TIMEOUTS, type RouterKind, type RouterSetting } from './router-timeouts.js';
import { Turnstile } from './turnstile.js';

/** 0 lifts a rate. */
export interface Limits {
  /** Entries in the router's table at once. */
  flows: number;
  /** Whose time-outs those entries are counted by. */
  router: RouterSetting;
  packetsPerSecond: number;
  destinationsPerSecond: number;
  /** To one address within any 10 s, answers included, from all nodes together. */
  packetsPerAddress: number;
}

/** Kinds of work that share a scarce budget equally. `direct` is a query to a node that is known to have the answer. */
export type Purpose = 'upkeep' | 'sample' | 'direct' | 'lookup' | 'connection';

/** libtorrent ignores an address for 5 minutes once it has sent 50 packets in 10 s. */
export const SAFE_PACKETS_PER_ADDRESS = 45;
const ADDRESS_WINDOW_MS = 10_000;
/** Of an address's packets, this part may go at once. Queries get less, so that some are left for answers. */
const [ANSWER_BURST, QUERY_BURST] = [0.27, 0.18];
/** Queries may take this part of the packets, so that the nodes never fall silent. */
const QUERY_SHARE = 0.75;
/** How far ahead of the rate a burst may run. Common answers stop first, so a flood of them starves nothing else. */
const [COMMON_AHEAD_MS, VALUED_AHEAD_MS] = [500, 1000];
/** Our own work leaves the rest of the flows to answers, and to packets that come later than expected. */
const OWN_SHARE = 0.97;
/** Answers may hold this part of the flows, so that a well-known node still crawls. */
const INBOUND_SHARE = 0.5;
/**
 * Node reads 32 datagrams from a socket in a turn of its event loop. With only a few new flows in each turn, a process
 * that is short of CPU slows down. With more, replies would pile up unread and live peers would seem dead.
 */
const FLOWS_PER_TURN = 8;
const RECHECK_FLOWS_MS = 100;
const BACK_OFF_MS = 5000;
const MAX_ADDRESSES = 500_000;

/** Decides what may be sent when, for all our nodes and connections together. */
export class Budget {
  /** The limit that last held a new flow back. */
  flowsHeldBy: 'flows' | 'destinations_per_second' = 'flows';
  private readonly flows: FlowTable;
  private readonly packets: TokenBuckets;
  private readonly queries: TokenBuckets;
  private readonly destinations: TokenBuckets;
  private routedFlows: TokenBuckets;
  private readonly addresses: TokenBuckets;
  private readonly packetGate: Turnstile<Purpose>;
  private readonly flowGate: Turnstile<Purpose>;
  private readonly addressGates = new Map<string, Turnstile<Purpose>>();
  private readonly backedOffAt = { 4: -Infinity, 6: -Infinity };

  constructor(
    readonly limits: Limits,
    private readonly clock: Clock,
  ) {
    const overall = { mostAheadMs: VALUED_AHEAD_MS };
    this.packets = new TokenBuckets(limits.packetsPerSecond, overall);
    this.queries = new TokenBuckets(limits.packetsPerSecond * QUERY_SHARE, overall);
    this.destinations = new TokenBuckets(limits.destinationsPerSecond, overall);
    this.flows = new FlowTable(routerKindFor(limits.router));
    this.routedFlows = this.newFlowPace();
    this.addresses = new TokenBuckets((limits.packetsPerAddress * (1 - ANSWER_BURST) * 1000) / ADDRESS_WINDOW_MS, {
      keys: MAX_ADDRESSES,
      mostAheadMs: ADDRESS_WINDOW_MS,
    });
    this.packetGate = new Turnstile(clock);
    this.flowGate = new Turnstile(clock);
  }

  /** How many queries and connections each overall limit is holding back. */
  get waiting(): { packets: number; flows: number } {
    return { packets: this.packetGate.waiting, flows: this.flowGate.waiting };
  }

  /** The entries that we hold in the router's table. */
  get flowsInUse(): number {
    return this.flows.held(this.clock.now()).routed;
  }

  /** Whose time-outs `flowsInUse` is counted by. */
  get router(): RouterKind {
    return this.flows.router;
  }

  /** Whether half of the flows are free and nothing waits, so that unpromising work would delay no other. */
  get hasSpareCapacity(): boolean {
    const { packets, flows } = this.waiting;
    return packets + flows === 0 && this.flowsInUse < this.limits.flows / 2;
  }

  /** Spends a packet on an answer, or names the limit that forbids it. An answer never waits. */
  spendOnAnswer(localPort: number, to: Endpoint, isValued: boolean, now: number): string | undefined {
    if (this.packets.delay(now, isValued ? VALUED_AHEAD_MS : COMMON_AHEAD_MS) > 0) return 'packet budget';
    if (this.takeForAddress(to.address, ANSWER_BURST, now) > 0) return 'asker limit';
    if (isRouted(to)) {
      const flow = this.flows.find(localPort, to, now) ?? this.openInbound(localPort, to, now);
      if (!flow) return 'flow budget';
      flow.used(now, true);
    }
    this.packets.take(now);
    return undefined;
  }

  /** Gives the query's flow when it may be sent, or nothing on abort. */
  async awaitQuery(localPort: number, to: Endpoint, purpose: Purpose, signal: AbortSignal): Promise<Flow | undefined> {
    const { clock, addressGates } = this;
    const flow = await this.awaitFlow(localPort, to, purpose, signal);
    await this.packetGate.pass(purpose, signal, () => this.takeForQuery(clock.now()));
    // Last, since any later wait could bunch up the packets that it has spaced.
    const gate = addressGates.get(to.address) ?? new Turnstile<Purpose>(clock);
    addressGates.set(to.address, gate);
    await gate.pass(purpose, signal, () => this.takeForAddress(to.address, QUERY_BURST, clock.now()));
    if (gate.waiting === 0 && addressGates.get(to.address) === gate) addressGates.delete(to.address);
    if (!flow || signal.aborted) return undefined;
    // After a very long wait the entry is gone, and must be paid for again.
    if (flow.hasExpired(clock.now())) return this.awaitQuery(localPort, to, purpose, signal);
    flow.used(clock.now());
    return flow;
  }

  /** Gives the flow to `to`, at once if it is open, or nothing on abort. */
  async awaitFlow(origin: Origin, to: Endpoint, purpose: Purpose, signal: AbortSignal): Promise<Flow | undefined> {
    const { flows, clock } = this;
    const backOffMs = (): number => BACK_OFF_MS - Math.abs(clock.now() - this.backedOffAt[familyOf(to.address)]);
    let flow = flows.find(origin, to, clock.now());
    const open = (): number => {
      const now = clock.now();
      // Another waiter may have opened it meanwhile.
      flow = flows.find(origin, to, now);
      if (flow || backOffMs() > 0) return 0;
      const wait = this.takeForFlow(to, now);
      if (wait === 0) flow = flows.open(origin, to, now);
      return wait;
    };
    while (!flow && !signal.aborted) {
      // A back-off is waited out away from the gate, where it would hold up the other address family too.
      await (backOffMs() > 0 ? sleep(clock, backOffMs(), signal) : this.flowGate.pass(purpose, signal, open));
    }
    return signal.aborted ? undefined : flow;
  }

  /** For when the system refuses to send, as it does once its connection table is full. */
  backOff(family: Family): void {
    this.backedOffAt[family] = this.clock.now();
  }

  /** What the next run needs to count our entries, which the router keeps after we have stopped. */
  flowExpiries(): number[] {
    return this.flows.expiries(this.clock.now());
  }

  /** Takes over an earlier run's `flowExpiries`. If `flows` has been lowered since, the crawl still starts at once. */
  inheritFlows(expiries: readonly number[], since: number): void {
    const total = expiries.reduce((sum, count) => sum + count, 0);
    const scale = Math.min(1, (this.limits.flows * OWN_SHARE) / total);
    this.flows.inherit(
      expiries.map((count) => Math.floor(count * scale)),
      since,
    );
  }

  /** The address that other nodes see shows whether there is a router on the way. */
  notePublicIpv4(address: string): void {
    this.flows.router = routerKindFor(this.limits.router, address);
    this.routedFlows = this.newFlowPace();
  }

  /** A table that is filled at once also empties at once, and the crawl would go in waves. */
  private newFlowPace(): TokenBuckets {
    const { exchangeMs } = UDP_TIMEOUTS[this.router];
    return new TokenBuckets((this.limits.flows * 1000) / exchangeMs, { mostAheadMs: exchangeMs });
  }

  private openInbound(localPort: number, from: Endpoint, now: number): Flow | undefined {
    const { routed, inbound } = this.flows.held(now);
    const isAllowed = routed < this.limits.flows && inbound < this.limits.flows * INBOUND_SHARE;
    return isAllowed ? this.flows.open(localPort, from, now, true) : undefined;
  }

  private takeForFlow(to: Endpoint, now: number): number {
    const isFull = this.flows.held(now).routed >= this.limits.flows * OWN_SHARE;
    const burstMs = FLOWS_PER_TURN * this.routedFlows.intervalMs;
    const forRate = this.destinations.delay(now, VALUED_AHEAD_MS);
    const forRouter = !isRouted(to) ? 0 : isFull ? RECHECK_FLOWS_MS : this.routedFlows.delay(now, burstMs);
    const wait = Math.max(forRate, forRouter);
    if (wait > 0) {
      this.flowsHeldBy = forRate > forRouter ? 'destinations_per_second' : 'flows';
      return wait;
    }
    this.destinations.take(now);
    if (isRouted(to)) this.routedFlows.take(now);
    return 0;
  }

  private takeForQuery(now: number): number {
    const { packets, queries } = this;
    const wait = Math.max(packets.delay(now, VALUED_AHEAD_MS), queries.delay(now, COMMON_AHEAD_MS / 2));
    if (wait > 0) return wait;
    packets.take(now);
    queries.take(now);
    return 0;
  }

  private takeForAddress(address: string, burst: number, now: number): number {
    const { addresses, limits } = this;
    const aheadMs = Math.max(limits.packetsPerAddress * burst - 1, 0) * addresses.intervalMs;
    const wait = addresses.delay(now, aheadMs, address);
    if (wait > 0) return wait;
    // Forgetting another address's debt could get us banned there.
    if (!addresses.hasCapacityFor(address)) return ADDRESS_WINDOW_MS;
    addresses.take(now, address);
    return 0;
  }
}
