import type { Clock } from '../../base/clock.js';
import { scopeOf, type Endpoint } from '../endpoint.js';

/**
 * How long Linux, which most home routers run, keeps an entry after its last packet: an exchange of datagrams, a
 * conversation of over 2 s or an unanswered SYN, and a TCP connection that was reset.
 */
export const [BRIEF_MS, LONG_MS, RESET_MS] = [30_000, 120_000, 10_000];
/** The router sees each packet a little before or after we do, so this stays short of its 2 s. */
const CONVERSATION_MS = 1800;
const SWEEP_MS = 400;

/** Where a flow starts: one of our UDP ports, or a TCP connection, which has a port to itself. */
export type Origin = number | 'tcp';

/** One entry in the router's table, as we reckon it. */
export class Flow {
  private expiresAt: number;
  private connections = 0;
  private isAnswered = false;

  constructor(
    private readonly origin: Origin,
    private readonly openedAt: number,
    /** Loopback and the local network lie on this side of the router. */
    readonly isRouted: boolean,
    readonly isInbound: boolean,
  ) {
    this.expiresAt = openedAt + BRIEF_MS;
  }

  /** For a packet. `isReply` says that packets have now passed both ways. */
  used(now: number, isReply = false): void {
    this.isAnswered ||= isReply;
    const isConversation = this.isAnswered && now - this.openedAt > CONVERSATION_MS;
    const udpLife = isConversation ? LONG_MS : BRIEF_MS;
    // Our TCP connections end with a reset.
    this.expiresAt = now + (this.origin !== 'tcp' ? udpLife : this.isAnswered ? RESET_MS : LONG_MS);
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
    // No entry lasts longer than this, unless the clock was set back.
    if (this.expiresAt > now + LONG_MS) this.expiresAt = now + LONG_MS;
    return this.connections === 0 && this.expiresAt <= now;
  }
}

/** Our reckoning of the entries that our packets hold in the router's connection table. `Budget` bounds it. */
export class FlowTable {
  private readonly flows = new Map<string, Flow>();
  private readonly counts = { routed: 0, inbound: 0 };
  private connections = 0;
  private sweptAt = 0;

  /** Entries in the router, and those of them that others opened by writing to us. */
  held(now: number): Readonly<{ routed: number; inbound: number }> {
    if (Math.abs(now - this.sweptAt) >= SWEEP_MS) {
      this.sweptAt = now;
      for (const [key, flow] of this.flows) if (flow.hasExpired(now)) this.remove(key, flow);
    }
    return this.counts;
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
    const flow = new Flow(origin, now, isRouted(remote), isInbound);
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
