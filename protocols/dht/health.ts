import type { Clock } from '../../base/clock.js';
import type { Family } from '../endpoint.js';
import { RecentKeys } from '../../base/recent-keys.js';

/** The reply rate follows about this many of the latest queries. */
const REPLY_RATE_SPAN = 200;
/** Longer than a router keeps a hole open for an address that we have written to. */
const HOLE_MS = 5 * 60_000;
const MAX_ASKED = 250_000;
const REACHABLE_FOR_MS = 30 * 60_000;
/** Other nodes take minutes to pass a new one on. */
export const UNREACHABLE_AFTER_MS = 10 * 60_000;
const ANSWERING_FOR_MS = 60_000;
const NO_ROUTE_FOR_MS = 60_000;
const NO_ROUTE = ['ENETUNREACH', 'EADDRNOTAVAIL', 'EAFNOSUPPORT'];

/** The facts from which a status or the cause of a stall is told. */
export class Health {
  readonly startedAt: number;
  queries = 0;
  /** The share of recent queries that got a reply. */
  replyRate: number | undefined;
  /** Time-outs and failed sends since the last reply. */
  unanswered = 0;
  lastReplyAt: number | undefined;
  /** The latest in each family. */
  readonly sendErrors: Partial<Record<Family, { error: NodeJS.ErrnoException; at: number }>> = {};
  private outcomes = 0;
  private strangerAt = -Infinity;
  private readonly repliedAt = { 4: -Infinity, 6: -Infinity };
  private readonly noRouteAt = { 4: -Infinity, 6: -Infinity };
  private readonly asked = new RecentKeys<true>(MAX_ASKED, HOLE_MS);

  constructor(private readonly clock: Clock) {
    this.startedAt = clock.now();
  }

  /** Whether an address that we had not written to has reached us lately, which no closed router would let it. */
  get isReachable(): boolean {
    return this.clock.now() - this.strangerAt < REACHABLE_FOR_MS;
  }

  /** Whether any node has replied within the last minute. */
  get isAnswering(): boolean {
    return this.clock.now() - (this.lastReplyAt ?? -Infinity) < ANSWERING_FOR_MS;
  }

  get reachability(): 'yes' | 'no' | 'not yet' {
    return this.isReachable ? 'yes' : this.clock.now() - this.startedAt < UNREACHABLE_AFTER_MS ? 'not yet' : 'no';
  }

  /** False for a while after the system has said that it has no route, as many hosts have none for IPv6. */
  hasRoute(family: Family): boolean {
    return Math.abs(this.clock.now() - this.noRouteAt[family]) > NO_ROUTE_FOR_MS;
  }

  noteQuery(address: string): void {
    this.queries++;
    this.asked.set(address, true, this.clock.now());
  }

  noteOutcome(family: Family, wasAnswered: boolean): void {
    const rate = this.replyRate ?? 0;
    this.replyRate = rate + (Number(wasAnswered) - rate) / Math.min(++this.outcomes, REPLY_RATE_SPAN);
    this.unanswered = wasAnswered ? 0 : this.unanswered + 1;
    if (wasAnswered) this.lastReplyAt = this.repliedAt[family] = this.clock.now();
  }

  noteAsker(address: string, now: number): void {
    if (now - this.strangerAt > 60_000 && !this.asked.get(address, now)) this.strangerAt = now;
  }

  noteSendError(family: Family, error: NodeJS.ErrnoException): void {
    const at = this.clock.now();
    this.sendErrors[family] = { error, at };
    this.unanswered++;
    // While others reply, the fault lies with that one address. IPv4 is never given up: there is nothing behind it.
    const isSilent = at - this.repliedAt[family] > NO_ROUTE_FOR_MS;
    if (family === 6 && isSilent && NO_ROUTE.includes(error.code ?? '')) this.noRouteAt[family] = at;
  }
}
