import { selectNumber, type Connection } from '../connection/connection.js';
import { DAY_MS } from './retention.js';

/**
 * The time that retention goes by. Dropping a day can't be undone, so after the clock has leapt forward this lags
 * behind it, until the store has been written to for a day under the new time. A machine that was switched off for
 * weeks looks the same, and its retention is only late.
 */
export class TrustedTime {
  private trusted: number | undefined;

  /** `intervalMs` is the time between two calls of `at`, by a timer, which setting the clock doesn't affect. */
  constructor(
    private readonly connection: Connection,
    private readonly intervalMs: number,
  ) {}

  async at(now: number): Promise<number> {
    const witness = await this.lastWriteBefore(now - DAY_MS);
    // In a store that is written to every day, the witness is less than two days old.
    this.trusted ??= witness > 0 && now - witness > 2 * DAY_MS ? witness : now;
    // Twice the interval, so that it catches up with late timers.
    return (this.trusted = Math.min(now, Math.max(this.trusted + 2 * this.intervalMs, witness)));
  }

  private lastWriteBefore(time: number): Promise<number> {
    return selectNumber(this.connection, {
      sql: 'SELECT max(written) FROM _origin_days FINAL WHERE written <= {time:UInt64}',
      params: { time: Math.max(0, Math.floor(time)) },
    });
  }
}
