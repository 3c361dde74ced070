import { causeOf, WeirError } from '../../base/errors.js';
import type { Stage } from '../../engine/stage.js';
import type { Torrent } from '../../events/index.js';
import { STOP_AT_FULLNESS } from '../../protocols/dht/sampler.js';
import { dhtHashes } from '../../protocols/torrent.js';
import type { Backlog } from '../../services/dht.js';
import { recorder, type Recorder } from '../../services/recorder.js';
import { JobQueue, SHARES } from './job-queue.js';
import { Job, RANKS, type Lead, type Missed } from './job.js';
import { LastMinute } from './last-minute.js';
import type { ResolveOptions } from './options.js';
import { Strategies } from './strategies.js';
import { Triage } from './triage.js';

/**
 * Takes each hash through the stages, one job for all events about it:
 *
 * 1. `Triage` drops what is stored, has just failed, or isn't worth its flows.
 * 2. `JobQueue` starts the most promising, up to the concurrency.
 * 3. `Strategies` ask the folder, the peers and the caches. For peers, `PeerHunt` finds them and fetches.
 */
export class Resolver {
  private readonly jobs = new Map<string, Job>();
  private readonly longShots = new Set<Job>();
  private readonly triage: Triage;
  private readonly queue: JobQueue;
  private readonly strategies: Strategies;
  private readonly closing = new AbortController();
  private readonly resolved: LastMinute;
  private recording: Recorder | undefined;
  private onIdle: (() => void) | undefined;

  constructor(
    options: ResolveOptions,
    private readonly stage: Stage,
    private readonly emit: (torrent: Torrent) => void,
  ) {
    const strategies = (this.strategies = new Strategies(options, stage));
    const ready = this.open();
    this.triage = new Triage(options, {
      stage,
      ready,
      closed: this.closing.signal,
      hasFlowsToSpare: () => strategies.hasFlowsToSpare,
      onChecked: (verdicts) => {
        for (const [job, reason] of verdicts) if (!job.hasEnded) this.admit(job, reason);
        this.advance();
      },
    });
    this.queue = new JobQueue(options.queue, () => strategies.slots);
    this.resolved = new LastMinute(stage.run.clock);
    stage.gauges.set('torrents_per_minute', () => this.resolved.count);
    stage.run.prepare(ready);
  }

  accept(lead: Lead): void {
    const { stage } = this;
    if (lead.type === 'sighting' && !this.strategies.mayHave(lead.infohash)) {
      return stage.drop(this.strategies.nowhere.reason);
    }
    const known = this.jobs.get(lead.infohash);
    if (known) return this.join(known, lead);
    const reason = this.triage.reasonToSkip(lead);
    if (reason) return stage.drop(reason);
    const job = new Job(lead);
    this.jobs.set(job.infohash, job);
    if (job.isLongShot) this.longShots.add(job);
    stage.queued = this.jobs.size;
    this.triage.check(job);
  }

  whenIdle(action: () => void): void {
    this.onIdle = action;
    this.advance();
  }

  /** Abandons all work. Its holds stay, so nothing unfinished is committed. */
  close(): void {
    for (const job of this.jobs.values()) job.end();
    this.closing.abort();
  }

  private async open(): Promise<void> {
    await this.strategies.open(this.closing.signal, () => this.backlog());
    this.recording = await this.stage.run.use(recorder);
  }

  /** Sampling stops when there is a job for each slot, so that a sample's node is asked while its flow is open. */
  private backlog(): Backlog {
    const { waiting, likelyToPass } = this.triage;
    const promising = Math.max(this.jobs.size - this.longShots.size - waiting, 0) + likelyToPass;
    const taken = promising / (this.strategies.slots.all * SHARES[RANKS.sample]);
    const fullness = Math.min(Math.max(this.queue.fullness, taken * STOP_AT_FULLNESS), 1);
    if (likelyToPass > promising / 2) return { fullness, cause: 'store' };
    return { fullness, cause: this.strategies.isShortOfConnections ? 'connections' : 'concurrency' };
  }

  /** Adds a further event to the work on its hash. */
  private join(job: Job, lead: Lead): void {
    this.stage.drop('duplicate');
    job.learn(lead);
    if (!job.isLongShot) this.longShots.delete(job);
    if (!job.isChecked) return;
    this.admit(job, undefined);
    this.advance();
  }

  private admit(job: Job, reasonToSkip: string | undefined): void {
    job.isChecked = true;
    if (reasonToSkip) return this.drop(job, reasonToSkip);
    // The folder's file is preferred, since only a file has the comment.
    if (job.given && !this.strategies.inFolder(job.infohash)) return this.succeed(job, job.given);
    const shed = this.queue.add(job);
    if (shed) this.drop(shed, 'queue full');
  }

  private advance(): void {
    if (this.closing.signal.aborted) return;
    for (let job = this.queue.next(); job; job = this.queue.next()) {
      const reason = this.triage.reasonNotToStart(job);
      if (reason) this.drop(job, reason);
      else void this.work(job);
    }
    this.stage.queued = this.jobs.size;
    if (this.jobs.size === 0) this.onIdle?.();
  }

  private async work(job: Job): Promise<void> {
    try {
      const result = await this.strategies.find(job, job.start());
      if (job.hasEnded) return;
      if ('details' in result)
        this.succeed(job, { type: 'torrent', time: job.first.time, ...result.details }, result.info);
      else if (job.given) this.succeed(job, job.given);
      else this.miss(job, result);
    } catch (error) {
      if (job.hasEnded) return;
      if (error instanceof WeirError) return this.stage.run.fail(error);
      this.triage.failed(job, false);
      this.stage.fail(job.first, `${job.infohash}: ${causeOf(error)}`);
      this.end(job);
    } finally {
      this.advance();
    }
  }

  private succeed(job: Job, torrent: Torrent, info?: Buffer): void {
    const { history } = this.triage;
    // A hybrid may be at work under its other hash too, perhaps for a source that waits.
    const hashes = dhtHashes(torrent);
    const twin = hashes.map((hash) => this.jobs.get(hash)).find((other) => other && other !== job);
    const { held, lane } = twin?.held.sourceWaits && !job.held.sourceWaits ? twin : job;
    for (const hash of hashes) {
      if (held.sourceWaits) history.settled(hash, 'already resolved', lane && torrent.time, lane);
      else history.passedOnLive(hash, job.lastSeen);
    }
    this.recording?.torrent(torrent, info);
    this.resolved.add();
    held.emit(() => this.emit(torrent));
    if (this.closing.signal.aborted) return;
    this.end(job);
    if (twin) this.drop(twin, 'duplicate');
  }

  private miss(job: Job, { reason, explanation, outlastsRun = false }: Missed): void {
    this.triage.failed(job, outlastsRun);
    if (!job.magnet) return this.drop(job, reason);
    this.stage.fail(job.magnet, `${job.magnet.place}: ${job.infohash}: ${explanation}`);
    this.end(job);
  }

  private drop(job: Job, reason: string): void {
    this.stage.drop(reason);
    this.end(job);
  }

  private end(job: Job): void {
    job.end();
    this.jobs.delete(job.infohash);
    this.longShots.delete(job);
    this.queue.remove(job);
    job.held.release();
  }
}
