// One pool of threads for all pure work. The main thread is one of them: it does the jobs that no worker is free for.
// So one core, a small input and a dead worker are all the same case.
import { setImmediate as nextTurn } from 'node:timers/promises';
import Denque from 'denque';
import type { Piscina } from 'piscina';
import { threadCount } from './cores.js';
import { timed, type Done, type Job, type Task } from './task.js';

/**
 * Workers start once jobs have taken `ms` of one second, and end after `lastsMs` without such a second. Of two cores,
 * ClickHouse and the garbage collector use much of the second, so there a worker pays only for a larger share.
 */
const BUSY = { ms: 100, msWithTwoThreads: 350, ofMs: 1000, lastsMs: 10_000 };
/** One long job gains nothing from workers, and one that is done in slices takes longer than its work. */
const MOST_MS_OF_ONE_JOB = 25;
/** Enough that a worker isn't idle while the main thread does a job of its own. */
const JOBS_PER_WORKER = 4;
/** After this many deaths of a worker, the main thread does the rest of a busy time alone. */
const MOST_RESTARTS = 3;

interface Waiting {
  task: Task<never, unknown>;
  input: unknown;
  /** It has failed in a worker. Done again in place, it succeeds or throws an error that has kept its class. */
  staysHere: boolean;
  resolve(output: unknown): void;
  reject(error: unknown): void;
}

class Pool {
  doneByWorkers = 0;
  /** Its callers bound it: each waits for the jobs of one batch, or for `jobsAhead`. */
  private readonly queue = new Denque<Waiting>();
  private workers: Piscina | undefined;
  private idleTimer: NodeJS.Timeout | undefined;
  private sent = 0;
  private losses = 0;
  private isWorkingHere = false;
  private second = { start: 0, ms: 0 };

  constructor(readonly size: number) {}

  get hasWorkers(): boolean {
    return this.workers !== undefined;
  }

  add(job: Waiting): void {
    this.queue.push(job);
    this.dispatch();
  }

  private dispatch(): void {
    const { queue, workers } = this;
    while (workers && this.sent < (this.size - 1) * JOBS_PER_WORKER && queue.peekFront()?.staysHere === false) {
      void this.send(queue.shift() as Waiting, workers);
    }
    if (!this.isWorkingHere && !queue.isEmpty()) void this.workHere();
  }

  private async send(job: Waiting, workers: Piscina): Promise<void> {
    const { task, input } = job;
    this.sent++;
    const done = (await workers
      .run({ module: task.module, name: task.work.name, input } satisfies Job)
      .catch(() => this.lose(workers))) as Done<unknown> | undefined;
    this.sent--;
    if (done) {
      this.doneByWorkers++;
      this.finish(job, done);
    } else this.queue.unshift({ ...job, staysHere: true });
    this.dispatch();
  }

  private async workHere(): Promise<void> {
    this.isWorkingHere = true;
    // Sockets, timers and the workers' results come first.
    await nextTurn();
    const job = this.queue.shift();
    try {
      if (job) this.finish(job, await timed(job.task.work, job.input as never));
    } catch (error) {
      job?.reject(error);
    }
    this.isWorkingHere = false;
    this.dispatch();
  }

  private finish(job: Waiting, { output, ms }: Done<unknown>): void {
    job.resolve(output);
    const now = performance.now();
    if (now - this.second.start > BUSY.ofMs) this.second = { start: now, ms: 0 };
    this.second.ms += Math.min(ms, MOST_MS_OF_ONE_JOB);
    if (this.size === 1 || this.second.ms < (this.size === 2 ? BUSY.msWithTwoThreads : BUSY.ms)) return;
    if (this.idleTimer) return void this.idleTimer.refresh();
    // Where threads can't be had, the main one goes on alone.
    const started = this.start().catch(() => undefined);
    this.idleTimer = setTimeout(() => void this.stop(started), BUSY.lastsMs).unref();
  }

  private async start(): Promise<void> {
    const { Piscina } = await import('piscina');
    const workers = new Piscina({
      filename: new URL('task.js', import.meta.url).href,
      minThreads: this.size - 1,
      maxThreads: this.size - 1,
      concurrentTasksPerWorker: JOBS_PER_WORKER,
      // With it, a worker that waits for a job would not finish the asynchronous ones that it has.
      atomics: 'disabled',
    });
    this.workers = workers.on('error', () => this.lose(workers));
    this.dispatch();
  }

  /** Jobs would wait for ever for a worker that can't be replaced. Ending all workers gives them back. */
  private lose(workers: Piscina): void {
    if (this.workers !== workers) return;
    this.workers = undefined;
    void workers.destroy();
    if (++this.losses > MOST_RESTARTS) return;
    clearTimeout(this.idleTimer);
    this.idleTimer = undefined;
  }

  private async stop(started: Promise<void>): Promise<void> {
    await started;
    if (this.sent > 0) return void this.idleTimer?.refresh();
    const { workers } = this;
    this.workers = this.idleTimer = undefined;
    await workers?.destroy();
  }
}

let pool: Pool | undefined;
const thePool = (): Pool => (pool ??= new Pool(threadCount()));

/** Does the task on some thread. */
export function perform<In, Out>(task: Task<In, Out>, input: In): Promise<Out> {
  return new Promise((resolve, reject) => thePool().add({ task, input, staysHere: false, resolve, reject }));
}

/** How many jobs a caller should begin ahead to keep the workers at work. Without any, waiting input only takes memory. */
export const jobsAhead = (): number => (thePool().hasWorkers ? 2 * thePool().size * JOBS_PER_WORKER : 0);

export const jobsDoneByWorkers = (): number => pool?.doneByWorkers ?? 0;
