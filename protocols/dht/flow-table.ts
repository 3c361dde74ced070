import type { Clock } from '../../base/clock.js';
import { scopeOf, type Endpoint } from '../endpoint.js';
import { TCP_TIMEOUTS, UDP_TIMEOUTS, type RouterKind } from './router-timeouts.js';

/** The router sees each packet a little before or after we do, so this stays short of its 2 s. */
const CONVERSATION_MS = 1800;
const SWEEP_MS = 400;

/** Where a flow starts: one of our UDP ports, or a TCP connection, which has a port to itself. */
export type Origin = number | 'tcp';

/** One entry in the router's connection table, as far as our own packets show it. */
export class Flow {
  private usedAt: number;
  private connections = 0;
  private isAnswered = false;

  constructor(
    private readonly table: Pick<FlowTable, 'router'>,
    private readonly origin: Origin,
    private readonly openedAt: number,
    /** Loopback and the local network lie on this side of the router. */
    readonly isRouted: boolean,
    readonly isInbound: boolean,
  ) {
    this.usedAt = openedAt;
  }

  /** For a packet. `isReply` says that packets have now passed both ways. */
  used(now: number, isReply = false): void {
    this.isAnswered ||= isReply;
    this.usedAt = now;
  }

  /** Keeps the entry for a connection. Call the result when that ends. */
  hold(clock: Clock): (wasAnswered: boolean) => void {
    this.connections++;
    return (wasAnswered) => {
      this.connections--;
      this.used(clock.now(), wasAnswered);
    };
  }

  hasExpired(now: number): boolean {
    // The clock was set back.
    if (this.usedAt > now) this.usedAt = now;
    return this.remainingMs(now) <= 0;
  }

  /** How long the entry stays if no further packet passes. */
  remainingMs(now: number): number {
    return this.timeoutMs() - (this.connections > 0 ? 0 : now - this.usedAt);
  }

  private timeoutMs(): number {
    // Our TCP connections end with a reset.
    if (this.origin === 'tcp') return this.isAnswered ? TCP_TIMEOUTS.resetMs : TCP_TIMEOUTS.unansweredMs;
    const { exchangeMs, conversationMs } = UDP_TIMEOUTS[this.table.router];
    return this.isAnswered && this.usedAt - this.openedAt > CONVERSATION_MS ? conversationMs : exchangeMs;
  }
}

/** Our count of the entries that our packets hold in the router's connection table. `Budget` bounds it. */
export class FlowTable {
  private readonly flows = new Map<string, Flow>();
  private readonly counts = { routed: 0, inbound: 0 };
  /** Entries of an earlier run, of which only the number and the end are known. */
  private inherited: { count: number; until: number }[] = [];
  private connections = 0;
  private sweptAt = 0;

  /** A change of `router` also applies to the entries that are already open. */
  constructor(public router: RouterKind) {}

  /** Entries in the router, and those of them that others opened by writing to us. */
  held(now: number): Readonly<{ routed: number; inbound: number }> {
    if (Math.abs(now - this.sweptAt) >= SWEEP_MS) {
      this.sweptAt = now;
      for (const [key, flow] of this.flows) if (flow.hasExpired(now)) this.remove(key, flow);
      // An end that is too far off means that the clock was set back.
      const isOver = (until: number): boolean => until <= now || until > now + 2 * UDP_TIMEOUTS.openwrt.conversationMs;
      for (const { count, until } of this.inherited) if (isOver(until)) this.counts.routed -= count;
      this.inherited = this.inherited.filter(({ until }) => !isOver(until));
    }
    return this.counts;
  }

  /** For each second from `now` on, how many entries end within it. */
  expiries(now: number): number[] {
    const counts: number[] = [];
    const add = (remainingMs: number, count: number): void => {
      const second = Math.ceil(remainingMs / 1000) - 1;
      if (second >= 0) counts[second] = (counts[second] ?? 0) + count;
    };
    this.held(now);
    for (const flow of this.flows.values()) if (flow.isRouted && !flow.hasExpired(now)) add(flow.remainingMs(now), 1);
    for (const { count, until } of this.inherited) add(until - now, count);
    return Array.from(counts, (count: number | undefined) => count ?? 0);
  }

  /** Counts the entries that an earlier run's `expiries` gave, as if it had done so at `since`. */
  inherit(expiries: readonly number[], since: number): void {
    for (const [second, count] of expiries.entries()) {
      this.inherited.push({ count, until: since + (second + 1) * 1000 });
      this.counts.routed += count;
    }
  }

  /** The flow that a packet would use without opening another. */
  find(origin: Origin, remote: Endpoint, now: number): Flow | undefined {
    const flow = origin === 'tcp' ? undefined : this.flows.get(keyOf(origin, remote));
    return flow?.hasExpired(now) ? undefined : flow;
  }

  open(origin: Origin, remote: Endpoint, now: number, isInbound = false): Flow {
    const key = origin === 'tcp' ? String(this.connections++) : keyOf(origin, remote);
    const earlier = this.flows.get(key);
    if (earlier) this.remove(key, earlier);
    const flow = new Flow(this, origin, now, isRouted(remote), isInbound);
    this.flows.set(key, flow);
    this.count(flow, 1);
    return flow;
  }

  private remove(key: string, flow: Flow): void {
    this.flows.delete(key);
    this.count(flow, -1);
  }

  private count({ isRouted, isInbound }: Flow, change: number): void {
    if (isRouted) this.counts.routed += change;
    if (isInbound) this.counts.inbound += change;
  }
}

export function isRouted({ address }: Endpoint): boolean {
  return scopeOf(address) === 'public';
}

function keyOf(localPort: number, { address, port }: Endpoint): string {
  return `${localPort} ${address} ${port}`;
}
