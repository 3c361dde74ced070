import type { Clock } from '../../base/clock.js';
import { otherFamily, type Family } from '../endpoint.js';
import { RecentKeys } from '../../base/recent-keys.js';
import { FamilyHealth } from './family-health.js';

/** The reply rate follows about this many of the latest queries. */
const REPLY_RATE_SPAN = 200;
/** Longer than a router keeps a hole open for an address that we have written to. */
const HOLE_MS = 5 * 60_000;
const MAX_ASKED = 250_000;
const REACHABLE_FOR_MS = 30 * 60_000;
/** Other nodes take minutes to pass a new one on. */
export const UNREACHABLE_AFTER_MS = 10 * 60_000;

/** How our queries fare. The status, the warnings and the choice of address families come from this. */
export class Health {
  readonly startedAt: number;
  queries = 0;
  /** The share of recent queries that got a reply. */
  replyRate: number | undefined;
  /** Time-outs and failed sends since the last reply. */
  unanswered = 0;
  lastReplyAt: number | undefined;
  readonly families: Record<Family, FamilyHealth>;
  private outcomes = 0;
  private strangerAt = -Infinity;
  private readonly asked = new RecentKeys<true>(MAX_ASKED, HOLE_MS);

  constructor(private readonly clock: Clock) {
    this.startedAt = clock.now();
    this.families = { 4: new FamilyHealth(clock), 6: new FamilyHealth(clock) };
  }

  /** Whether an address that we had not written to has reached us lately, which no closed router would let it. */
  get isReachable(): boolean {
    return this.clock.now() - this.strangerAt < REACHABLE_FOR_MS;
  }

  /** Whether any node has replied within the last minute. */
  get isAnswering(): boolean {
    return this.families[4].isAnswering || this.families[6].isAnswering;
  }

  get reachability(): 'yes' | 'no' | 'not yet' {
    return this.isReachable ? 'yes' : this.clock.now() - this.startedAt < UNREACHABLE_AFTER_MS ? 'not yet' : 'no';
  }

  /** Why no queries go to this family for now, if none do. It is only ever left out in favour of one that works. */
  pauseOf(family: Family): FamilyHealth['outage'] {
    return this.families[otherFamily(family)].isAnswering ? this.families[family].outage : undefined;
  }

  noteQuery(address: string): void {
    this.queries++;
    this.asked.set(address, true, this.clock.now());
  }

  noteOutcome(family: Family, wasAnswered: boolean): void {
    const rate = this.replyRate ?? 0;
    this.replyRate = rate + (Number(wasAnswered) - rate) / Math.min(++this.outcomes, REPLY_RATE_SPAN);
    this.unanswered = wasAnswered ? 0 : this.unanswered + 1;
    if (wasAnswered) this.lastReplyAt = this.clock.now();
    this.families[family].noteOutcome(wasAnswered);
  }

  noteAsker(address: string, now: number): void {
    if (now - this.strangerAt > 60_000 && !this.asked.get(address, now)) this.strangerAt = now;
  }

  noteSend(family: Family, error: NodeJS.ErrnoException | null): void {
    if (error) this.unanswered++;
    this.families[family].noteSend(error);
  }
}
