import { every, sleep } from '../base/clock.js';
import { causeOf, WeirError } from '../base/errors.js';
import type { Alert, Stage } from '../engine/stage.js';
import type { Connection } from '../store/connection/connection.js';
import { evictOnce, finishEvictions } from '../store/upkeep/eviction.js';
import { bytesOf, otherBytes, tableUsage, type TableUsage } from '../store/upkeep/usage.js';

export const WHEN_FULL = ['stop', 'pause', 'evict'] as const;

export interface CapOptions {
  bytes: number;
  whenFull: (typeof WHEN_FULL)[number];
}

/** Shares of the cap. Evicting rewrites whole tables, so it frees much at a time, and starts before writers must wait. */
const EVICT = { from: 0.95, aim: 0.85, enough: 0.9 };
const MEASURE_MS = 5000;
const WAIT_MS = 250;
/** After an eviction that failed or found nothing to remove. */
const RETRY_MS = 60_000;
const REMEDY = 'Raise max_size, shorten retention, or remove torrents with "weir purge".';

/** Holds a store to `max_size`, for all the sinks of a run. */
export class StoreCap {
  private tables: TableUsage[] = [];
  private otherBytes = 0;
  private evicting: Promise<void> | undefined;
  private nextEviction = 0;
  private wasPaused = false;
  private stopTimer: (() => void) | undefined;

  constructor(
    private readonly connection: Connection,
    readonly options: CapOptions,
    private readonly stage: Stage,
  ) {}

  get bytes(): number {
    return bytesOf(this.tables) + this.otherBytes;
  }

  /** Whether writers wait. */
  get isPaused(): boolean {
    return this.options.whenFull !== 'stop' && this.bytes >= this.options.bytes;
  }

  get alert(): Alert | undefined {
    return this.isPaused && !this.evicting ? { problem: this.fullness, remedy: REMEDY, stopsWork: true } : undefined;
  }

  private get fullness(): string {
    const [held, cap] = [this.bytes, this.options.bytes].map((bytes) => bytes.toLocaleString('en'));
    return `the store is full: it holds ${held} bytes, and max_size is ${cap}`;
  }

  /** Throws if the store is full and the run should end for it. */
  async start(): Promise<void> {
    if (this.options.whenFull === 'evict') this.evictInBackground(() => finishEvictions(this.connection));
    await this.measureAll();
    // Other processes write and purge as well. A store that is away is the sinks' to report.
    this.stopTimer ??= every(this.stage.run.clock, MEASURE_MS, () => {
      void this.measureAll().catch((error: unknown) => this.failIfFull(error));
    });
  }

  close(): void {
    this.stopTimer?.();
  }

  /** A stop ends the wait: what has arrived exists nowhere else, and the sinks' queues bound it. */
  async waitForSpace(): Promise<void> {
    const { clock, stopped } = this.stage.run;
    while (this.isPaused && !stopped.aborted) await sleep(clock, WAIT_MS, stopped);
  }

  async afterWrite(): Promise<void> {
    // The batch is stored, so the run ends in good order: what is on its way is still written.
    await this.measureTables().catch((error: unknown) => {
      if (!this.failIfFull(error)) throw error;
    });
  }

  /** Lets a run that ends by itself leave the store under its cap. */
  async settle(): Promise<void> {
    const { clock, stopped } = this.stage.run;
    while (this.evicting && !stopped.aborted) await sleep(clock, WAIT_MS, stopped);
  }

  private failIfFull(error: unknown): boolean {
    if (error instanceof WeirError) this.stage.run.fail(error);
    return error instanceof WeirError;
  }

  private async measureAll(): Promise<void> {
    const { data, clickhouse } = this.stage.run.settings;
    this.otherBytes = await otherBytes(this.connection, clickhouse ? undefined : data);
    await this.measureTables();
  }

  private async measureTables(): Promise<void> {
    this.tables = await tableUsage(this.connection);
    const { bytes: cap, whenFull } = this.options;
    if (whenFull === 'stop' && this.bytes >= cap) {
      throw new WeirError(`${this.fullness}. Weir takes no more. ${REMEDY} With when_full, a run can pause or evict.`);
    }
    if (whenFull === 'evict' && this.bytes >= EVICT.from * cap) this.evictInBackground(() => this.evict());
    const isPaused = this.isPaused && (this.wasPaused || !this.evicting);
    if (isPaused && !this.wasPaused) this.stage.warn(`${this.fullness}. Pausing until there is space. ${REMEDY}`);
    if (!isPaused && this.wasPaused) this.stage.info('the store has space again');
    this.wasPaused = isPaused;
  }

  private evictInBackground(work: () => Promise<void>): void {
    const { stopped } = this.stage.run;
    if (this.evicting || stopped.aborted || performance.now() < this.nextEviction) return;
    this.evicting = work()
      .catch((error: unknown) => {
        this.nextEviction = performance.now() + RETRY_MS;
        if (!stopped.aborted) this.stage.warn(`can't free space in the store yet: ${causeOf(error)}`);
      })
      .finally(() => (this.evicting = undefined));
  }

  private async evict(): Promise<void> {
    const { connection, stage } = this;
    const cap = this.options.bytes;
    await finishEvictions(connection);
    this.tables = await tableUsage(connection);
    while (this.bytes > EVICT.enough * cap && !stage.run.stopped.aborted) {
      const shortage = { tables: this.tables, cap, excess: this.bytes - EVICT.aim * cap, now: stage.run.clock.now() };
      const removed = await evictOnce(connection, shortage);
      if (!removed) {
        this.nextEviction = performance.now() + RETRY_MS;
        return;
      }
      stage.info(`to stay under max_size, removed ${removed}`);
      this.tables = await tableUsage(connection);
    }
  }
}
