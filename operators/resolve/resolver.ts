import { causeOf, WeirError } from '../../base/errors.js';
import type { Torrent } from '../../events/index.js';
import type { Stage } from '../../engine/stage.js';
import { sourceWaits } from '../../engine/ticket.js';
import { dhtHashes } from '../../protocols/torrent.js';
import { recorder, type Recorder } from '../../services/recorder.js';
import { History } from './history.js';
import { JobQueue } from './job-queue.js';
import { Job, type Lead, type Missed } from './job.js';
import type { ResolveOptions } from './options.js';
import { StoredTorrents } from './stored.js';
import { Strategies } from './strategies.js';

/** Live hashes that may wait for the store's answer. */
const MAX_UNCHECKED = 50_000;

/** Takes each new hash through its steps: is it stored, wait for a place, ask, then pass it on or back off. */
export class Resolver {
  private readonly jobs = new Map<string, Job>();
  private readonly history: History;
  private readonly queue: JobQueue;
  private readonly strategies: Strategies;
  private readonly stored: StoredTorrents | undefined;
  private readonly closing = new AbortController();
  private readonly ready: Promise<void>;
  private recording: Recorder | undefined;
  private unchecked: Job[] = [];
  private isChecking = false;
  private running = 0;
  private onIdle: (() => void) | undefined;

  constructor(
    private readonly options: ResolveOptions,
    private readonly stage: Stage,
    private readonly emit: (torrent: Torrent) => void,
  ) {
    this.history = new History(options.retry_after);
    this.queue = new JobQueue(options.queue, options.concurrency);
    this.strategies = new Strategies(options, stage);
    this.stored = options.skip_stored && !stage.run.settings.dry ? new StoredTorrents(stage) : undefined;
    this.ready = this.open();
    stage.run.prepare(this.ready);
  }

  accept(lead: Lead): void {
    const { stage } = this;
    if (lead.type === 'sighting' && !this.strategies.mayHave(lead.infohash)) {
      return stage.drop(this.strategies.nowhere.reason);
    }
    const known = this.jobs.get(lead.infohash);
    if (known) return this.join(known, lead);
    const reason = this.history.reasonToSkip(lead);
    if (reason) return stage.drop(reason);
    if (this.unchecked.length >= MAX_UNCHECKED && !sourceWaits()) return stage.drop('queue full');
    const job = new Job(lead);
    this.jobs.set(job.infohash, job);
    this.unchecked.push(job);
    stage.queued = this.jobs.size;
    if (!this.isChecking) this.checkAll().catch((error: unknown) => stage.run.fail(error));
  }

  whenIdle(action: () => void): void {
    this.onIdle = action;
    this.advance();
  }

  /** Abandons all work. Its holds stay, so nothing unfinished is committed. */
  close(): void {
    for (const job of this.jobs.values()) {
      job.state = 'ended';
      job.running?.abort();
    }
    this.closing.abort();
  }

  private async open(): Promise<void> {
    await this.strategies.open(this.closing.signal, () => this.queue.fullness);
    this.recording = await this.stage.run.use(recorder);
  }

  /** Adds a further event to the work on its hash. */
  private join(job: Job, lead: Lead): void {
    const lane = this.queue.laneOf(job);
    this.stage.drop('duplicate');
    job.learn(lead);
    if (job.state === 'checking') return;
    if (job.given && !this.strategies.inFolder(job.infohash)) this.succeed(job, job.given);
    else if (job.state === 'queued' && this.queue.laneOf(job) !== lane) this.enqueue(job);
    this.advance();
  }

  private async checkAll(): Promise<void> {
    const { signal } = this.closing;
    this.isChecking = true;
    await this.ready;
    while (this.unchecked.length > 0 && !signal.aborted) {
      await this.stored?.gather(this.unchecked.length, signal);
      if (signal.aborted) return;
      const batch = this.unchecked;
      this.unchecked = [];
      const known = await this.stored?.among(
        batch.map(({ infohash }) => infohash),
        signal,
      );
      for (const job of batch) if (job.state === 'checking') this.admit(job, known?.has(job.infohash) ?? false);
      this.advance();
    }
    this.isChecking = false;
  }

  private admit(job: Job, isStored: boolean): void {
    if (isStored) {
      this.history.settled(job.infohash, 'already stored');
      this.drop(job, 'already stored');
    } else if (job.given && !this.strategies.inFolder(job.infohash)) {
      // The folder's file is preferred, since only a file has the comment.
      this.succeed(job, job.given);
    } else {
      this.enqueue(job);
    }
  }

  private enqueue(job: Job): void {
    job.state = 'queued';
    const shed = this.queue.add(job);
    if (shed) this.drop(shed, 'queue full');
  }

  private advance(): void {
    if (this.closing.signal.aborted) return;
    for (let job = this.queue.next(this.running); job; job = this.queue.next(this.running)) void this.work(job);
    this.stage.queued = this.jobs.size;
    if (this.jobs.size === 0) this.onIdle?.();
  }

  private async work(job: Job): Promise<void> {
    const { signal } = (job.running = new AbortController());
    job.state = 'running';
    this.running++;
    try {
      const result = await this.strategies.find(job, signal);
      job.running = undefined;
      if (signal.aborted || job.state !== 'running') return;
      if ('details' in result)
        this.succeed(job, { type: 'torrent', time: job.first.time, ...result.details }, result.info);
      else if (job.given) this.succeed(job, job.given);
      else this.miss(job, result);
    } catch (error) {
      if (job.state !== 'running') return;
      if (error instanceof WeirError) return this.stage.run.fail(error);
      this.history.failed(job);
      this.stage.fail(job.first, `${job.infohash}: ${causeOf(error)}`);
      this.end(job);
    } finally {
      this.running--;
      this.advance();
    }
  }

  private succeed(job: Job, torrent: Torrent, info?: Buffer): void {
    // A hybrid may be at work under its other hash too, perhaps for a source that waits.
    const hashes = dhtHashes(torrent);
    const twin = hashes.map((hash) => this.jobs.get(hash)).find((other) => other && other !== job);
    const { held } = twin?.held.sourceWaits && !job.held.sourceWaits ? twin : job;
    for (const hash of hashes) {
      if (held.sourceWaits) this.history.settled(hash, 'already resolved');
      else this.history.passedOnLive(hash, job.lastSeen);
    }
    this.recording?.torrent(torrent, info);
    held.emit(() => this.emit(torrent));
    if (this.closing.signal.aborted) return;
    this.end(job);
    if (twin) this.drop(twin, 'duplicate');
  }

  private miss(job: Job, { reason, explanation }: Missed): void {
    this.history.failed(job);
    if (!job.magnet) return this.drop(job, reason);
    this.stage.fail(job.magnet, `${job.magnet.place}: ${job.infohash}: ${explanation}`);
    this.end(job);
  }

  private drop(job: Job, reason: string): void {
    this.stage.drop(reason);
    this.end(job);
  }

  private end(job: Job): void {
    job.state = 'ended';
    job.running?.abort();
    this.jobs.delete(job.infohash);
    job.held.release();
  }
}
