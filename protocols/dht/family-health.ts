import type { Clock } from '../../base/clock.js';

/** How long a reply or a failure counts for. */
const RECENT_MS = 60_000;
/** About half of the public DHT's nodes answer, so this many time-outs in a row are no accident. */
const UNANSWERED_TO_JUDGE = 20;
/** A firewall may forbid single addresses, so it takes this many failed sends in a row to blame the family. */
const SEND_ERRORS_TO_JUDGE = 5;
/** Linux gives EPERM both when its connection table is full and when a local firewall drops the packet. */
const REFUSALS = ['EPERM', 'ENOBUFS'];

/** How our queries fare in IPv4 or in IPv6. The two fail independently: a VPN's firewall often drops all of IPv6. */
export class FamilyHealth {
  private repliedAt = -Infinity;
  private timeouts = { inARow: 0, at: -Infinity };
  private sendErrorsInARow = 0;
  private sendError: { error: NodeJS.ErrnoException; at: number } | undefined;

  constructor(private readonly clock: Clock) {}

  get isAnswering(): boolean {
    return this.isRecent(this.repliedAt);
  }

  /** Why a packet could not be sent, if that has happened lately. */
  get recentSendError(): NodeJS.ErrnoException | undefined {
    return this.sendError && this.isRecent(this.sendError.at) ? this.sendError.error : undefined;
  }

  /** Whether the system refuses our packets in general, and not just those to one address. */
  get isRefused(): boolean {
    return this.cannotSend && REFUSALS.includes(this.sendError?.error.code ?? '');
  }

  /**
   * Why nothing gets through, if nothing does. It lapses a minute after the last failure, so that the family is tried
   * again.
   */
  get outage(): 'cannot send' | 'no replies' | undefined {
    if (this.isAnswering) return undefined;
    if (this.cannotSend) return 'cannot send';
    return this.timeouts.inARow >= UNANSWERED_TO_JUDGE && this.isRecent(this.timeouts.at) ? 'no replies' : undefined;
  }

  noteSend(error: NodeJS.ErrnoException | null): void {
    this.sendErrorsInARow = error ? this.sendErrorsInARow + 1 : 0;
    if (error) this.sendError = { error, at: this.clock.now() };
  }

  noteOutcome(wasAnswered: boolean): void {
    const at = this.clock.now();
    this.timeouts = { inARow: wasAnswered ? 0 : this.timeouts.inARow + 1, at };
    if (wasAnswered) this.repliedAt = at;
  }

  private get cannotSend(): boolean {
    return this.sendErrorsInARow >= SEND_ERRORS_TO_JUDGE && this.recentSendError !== undefined;
  }

  /** Also false for a time far ahead, which dates from before the clock was set back. */
  private isRecent(time: number): boolean {
    return Math.abs(this.clock.now() - time) < RECENT_MS;
  }
}
