import { causeOf, WeirError } from '../../base/errors.js';
import type { Sighting } from '../../events/index.js';
import type { Stage } from '../../engine/stage.js';
import { every } from '../../base/clock.js';
import type { Connection } from '../../store/connection.js';
import { closedDays, expireDays, storeBytes } from '../../store/retention.js';
import { dateOf, dayOf, recount } from '../../store/totals.js';

interface Limits {
  retention?: number | undefined;
  max_size?: number | undefined;
}

/** Often enough that `announces` lags by less than a minute. */
const INTERVAL_MS = 30_000;

/** What a sink does besides inserting: it recounts the totals, applies retention and watches the store's size. */
export class Maintenance {
  private written = new Set<number>();
  private closed = new Set<number>();
  private pass: Promise<void> | undefined;
  private stopTimer: (() => void) | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly limits: Limits,
    private readonly stage: Stage,
  ) {}

  async start(): Promise<void> {
    await this.tidy(true);
    await this.checkSize();
    this.stopTimer = every(this.stage.run.clock, INTERVAL_MS, () => {
      this.pass ??= this.tidy(false)
        .catch((error: unknown) => this.stage.warn(`can't bring the totals up to date yet: ${causeOf(error)}`))
        .finally(() => (this.pass = undefined));
    });
  }

  admit(sightings: readonly Sighting[]): readonly Sighting[] {
    return this.closed.size === 0 ? sightings : sightings.filter(({ time }) => !this.closed.has(dayOf(time)));
  }

  async noteWritten(sightings: readonly Sighting[]): Promise<void> {
    for (const { kind, time } of sightings) if (kind === 'announce') this.written.add(dayOf(time));
    // The batch is stored, so the run ends in good order: what is on its way is still written.
    await this.checkSize().catch((error: unknown) => {
      if (!(error instanceof WeirError)) throw error;
      this.stage.run.fail(error);
    });
  }

  async finish(): Promise<void> {
    this.stopTimer?.();
    await this.pass;
    await this.recountWritten();
  }

  private async tidy(isStart: boolean): Promise<void> {
    const { retention } = this.limits;
    // Each writer counts its own announces, and at its start what a killed one left. Retention needs every write noted.
    if (isStart || retention || this.written.size > 0) await this.recountWritten();
    const expired = retention ? await expireDays(this.connection, this.stage.run.clock.now() - retention) : [];
    if (expired.length > 0) this.stage.info(`retention dropped the raw sightings of ${expired.map(dateOf).join(', ')}`);
    this.closed = await closedDays(this.connection);
  }

  private async recountWritten(): Promise<void> {
    const days = this.written;
    this.written = new Set();
    try {
      await recount(this.connection, days);
    } catch (error) {
      for (const day of days) this.written.add(day);
      throw error;
    }
  }

  private async checkSize(): Promise<void> {
    const limit = this.limits.max_size;
    if (!limit) return;
    const bytes = await storeBytes(this.connection);
    if (bytes < limit) return;
    throw new WeirError(
      `the store is full: it holds ${bytes.toLocaleString('en')} bytes, and max_size is ${limit.toLocaleString('en')}. ` +
        'Weir takes no more. Raise max_size, shorten retention, or remove torrents with "weir purge".',
    );
  }
}
