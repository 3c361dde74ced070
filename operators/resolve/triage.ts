import type { Stage } from '../../engine/stage.js';
import { sourceWaits } from '../../engine/ticket.js';
import { History } from './history.js';
import { laneWithPosition, rankOf, RANKS, type Job, type Lead } from './job.js';
import type { ResolveOptions } from './options.js';
import { StoredOutcomes } from './stored.js';

/** Live hashes that may wait for the store's answer. Bare ones stop early, so that a flood of them costs little. */
const [MAX_UNCHECKED, MAX_UNCHECKED_FOR_BARE] = [50_000, 1000];
/** The share of hashes that pass follows about this many of the latest. */
const PASS_SHARE_SPAN = 1000;
/** However few pass, a store that stops answering must stop the sampling. */
const LEAST_PASS_SHARE = 0.02;

export interface TriageParts {
  stage: Stage;
  closed: AbortSignal;
  /** Checks begin after this. */
  ready: Promise<void>;
  hasFlowsToSpare(): boolean;
  /** Gets each checked batch, with the reason to skip each job that has one. */
  onChecked(verdicts: [Job, string | undefined][]): void;
}

/** Decides which hashes are worth work: at once from what is in memory, and then in batches from the store. */
export class Triage {
  readonly history: History;
  private readonly stored: StoredOutcomes | undefined;
  private unchecked: Job[] = [];
  private checking = 0;
  private isChecking = false;
  private passShare = 1;

  constructor(
    private readonly options: ResolveOptions,
    private readonly parts: TriageParts,
  ) {
    const { stage, closed } = parts;
    this.history = new History(options.retry_after);
    this.stored = options.skip_stored && !stage.run.settings.dry ? new StoredOutcomes(stage, closed) : undefined;
  }

  /** Hashes that wait for the store. */
  get waiting(): number {
    return this.unchecked.length + this.checking;
  }

  /** How many of those are likely to need work. After a long crawl, the store has most of them. */
  get likelyToPass(): number {
    return this.waiting * Math.max(this.passShare, LEAST_PASS_SHARE);
  }

  /** Why the event that is being delivered needs no job, if it doesn't. */
  reasonToSkip(lead: Lead): string | undefined {
    const { infohash, time } = lead;
    const [rank, isRequested, waits] = [rankOf(lead), lead.type !== 'sighting', sourceWaits()];
    const [since, lane] = [time, laneWithPosition()];
    const reason = this.history.reasonToSkip({ infohash, since, time, lane, rank, isRequested, sourceWaits: waits });
    if (reason) return reason;
    if (!isRequested && this.isTooOld(time)) return 'too old';
    if (waits) return undefined;
    if (rank === RANKS.get_peers && !this.parts.hasFlowsToSpare()) return 'no flows to spare';
    const limit = rank === RANKS.get_peers ? MAX_UNCHECKED_FOR_BARE : MAX_UNCHECKED;
    return this.unchecked.length >= limit ? 'queue full' : undefined;
  }

  /** Why a job has ceased to be worth starting while it waited, if it has. */
  reasonNotToStart(job: Job): string | undefined {
    if (!job.isRequested && this.isTooOld(job.lastSeen)) return 'too old';
    return job.isLongShot && !this.parts.hasFlowsToSpare() ? 'no flows to spare' : undefined;
  }

  check(job: Job): void {
    this.unchecked.push(job);
    if (!this.isChecking) this.checkAll().catch((error: unknown) => this.parts.stage.run.fail(error));
  }

  /** `outlastsRun` is false where the fault may be ours, and a restart may cure it. */
  failed(job: Job, outlastsRun: boolean): void {
    const failure = this.history.failed(job);
    if (outlastsRun) this.stored?.failed({ infohash: job.infohash, failedAt: this.now(), ...failure });
  }

  private async checkAll(): Promise<void> {
    const { ready, closed } = this.parts;
    this.isChecking = true;
    await ready;
    while (this.unchecked.length > 0 && !closed.aborted) {
      await this.stored?.gather(this.unchecked.length);
      const batch = this.unchecked;
      [this.unchecked, this.checking] = [[], batch.length];
      const outcomes = await this.stored?.of(batch);
      if (closed.aborted) return;
      const failures = new Map(outcomes?.failures.map((failure) => [failure.infohash, failure]));
      for (const { infohash, lastSeen } of batch) {
        const failure = failures.get(infohash);
        if (outcomes?.stored.has(infohash))
          this.history.settled(infohash, 'already stored', outcomes.first.get(infohash)?.time);
        else if (failure) this.history.recall(failure, this.now() - lastSeen);
      }
      const readAgain = batch.filter(
        (job) => outcomes?.stored.has(job.infohash) && this.history.isReadAgain(job.occasion),
      );
      if (outcomes && readAgain.length > 0) await this.stored?.supply(readAgain, outcomes);
      if (closed.aborted) return;
      this.checking = 0;
      this.parts.onChecked(batch.map((job) => [job, this.verdictOn(job)]));
    }
    this.isChecking = false;
  }

  private verdictOn(job: Job): string | undefined {
    const reason = this.history.reasonToSkip(job.occasion);
    this.passShare += (Number(reason === undefined) - this.passShare) / PASS_SHARE_SPAN;
    return reason;
  }

  private isTooOld(time: number): boolean {
    const { max_age: maxAgeMs } = this.options;
    return Boolean(maxAgeMs) && this.now() - time > (maxAgeMs ?? 0) * 1000;
  }

  /** In microseconds, as events' times are. */
  private now(): number {
    return Math.floor(this.parts.stage.run.clock.now() * 1000);
  }
}
