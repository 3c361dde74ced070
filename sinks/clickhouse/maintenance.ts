import { every } from '../../base/clock.js';
import { causeOf } from '../../base/errors.js';
import type { Stage } from '../../engine/stage.js';
import type { Sighting } from '../../events/index.js';
import { StoreCap, type CapOptions } from '../../services/store-cap.js';
import { storeRoom, type StoreRoom } from '../../services/store-room.js';
import type { Connection } from '../../store/connection/connection.js';
import { Recounter } from '../../store/sightings/recounter.js';
import { closedDays, expireDays } from '../../store/sightings/retention.js';
import { dateOf, dayOf } from '../../store/sightings/totals.js';
import { TrustedTime } from '../../store/sightings/trusted-time.js';
import { storeUsage } from '../../store/upkeep/usage.js';

type Moment = Pick<Sighting, 'kind' | 'time'>;

interface Limits {
  retention?: number | undefined;
  max_size?: number | undefined;
  when_full: CapOptions['whenFull'];
}

/** Often enough that `announces` lags by less than a minute. */
const INTERVAL_MS = 30_000;
/** A smaller lag of retention behind the clock is not worth a message. */
const NOTABLE_LAG_MS = 3_600_000;

/** What a sink does besides inserting: it recounts the totals, applies retention and watches the store's size. */
export class Maintenance {
  private readonly recounter: Recounter;
  private readonly time: TrustedTime;
  private room: StoreRoom | undefined;
  private closed = new Set<number>();
  private storeBytes = 0;
  private wasLagging = false;
  private pass: Promise<void> | undefined;
  private stopTimer: (() => void) | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly limits: Limits,
    private readonly stage: Stage,
  ) {
    this.recounter = new Recounter(connection);
    this.time = new TrustedTime(connection, INTERVAL_MS);
  }

  async start(): Promise<void> {
    const room = (this.room = await this.stage.run.use(storeRoom));
    room.data = this.embeddedFolder;
    this.stage.alerts.set('store_full', () => room.alert);
    await this.tidy('first');
    await this.applyCap(room);
    this.stopTimer = every(this.stage.run.clock, INTERVAL_MS, () => {
      this.pass ??= this.tidy('regular')
        .catch((error: unknown) => this.stage.warn(`can't bring the totals up to date yet: ${causeOf(error)}`))
        .finally(() => (this.pass = undefined));
    });
  }

  async waitForRoom(): Promise<void> {
    await this.room?.cap?.waitForRoom();
  }

  /** The sightings whose days are still open. */
  admit(sightings: readonly Sighting[]): readonly Sighting[] {
    return this.closed.size === 0 ? sightings : sightings.filter(({ time }) => !this.closed.has(dayOf(time)));
  }

  admitsAll(sightings: Iterable<Moment>): boolean {
    if (this.closed.size > 0) for (const { time } of sightings) if (this.closed.has(dayOf(time))) return false;
    return true;
  }

  noteWritten(sightings: Iterable<Moment>): void {
    for (const { kind, time } of sightings) if (kind === 'announce') this.recounter.noteAnnounce(time);
  }

  async checkSize(): Promise<void> {
    await this.room?.cap?.afterWrite();
  }

  async finish(): Promise<void> {
    this.stopTimer?.();
    await this.pass;
    await this.recounter.pass('last');
    await this.room?.cap?.settle();
  }

  private get embeddedFolder(): string | undefined {
    const { data, clickhouse } = this.stage.run.settings;
    return clickhouse ? undefined : data;
  }

  private async applyCap(room: StoreRoom): Promise<void> {
    const { max_size: bytes, when_full: whenFull } = this.limits;
    if (!bytes || bytes > (room.cap?.options.bytes ?? Infinity)) return;
    if (bytes !== room.cap?.options.bytes) {
      room.cap?.close();
      room.cap = new StoreCap(this.connection, { bytes, whenFull }, this.stage);
    }
    await room.cap.start();
  }

  private async tidy(when: 'first' | 'regular'): Promise<void> {
    const { retention } = this.limits;
    // Each writer counts its own announces, and at its start what a killed one left. Retention needs every write noted.
    if (when === 'first' || retention || this.recounter.hasWork) await this.recounter.pass(when);
    if (retention) await this.expire(retention);
    this.closed = await closedDays(this.connection);
    if (when === 'regular' || retention || this.limits.max_size) await this.showSize();
  }

  private async expire(retention: number): Promise<void> {
    const now = this.stage.run.clock.now();
    const trusted = await this.time.at(now);
    const isLagging = now - trusted > NOTABLE_LAG_MS;
    if (isLagging && !this.wasLagging) {
      this.stage.info('the clock is far ahead of the last write, so retention waits a day in case it is wrong');
    }
    this.wasLagging = isLagging;
    const expired = await expireDays(this.connection, trusted - retention);
    if (expired.length > 0) this.stage.info(`retention dropped the raw sightings of ${expired.map(dateOf).join(', ')}`);
  }

  private async showSize(): Promise<void> {
    this.storeBytes = (await storeUsage(this.connection, this.embeddedFolder)).bytes;
    this.stage.gauges.set('store_bytes', () => this.room?.cap?.bytes ?? this.storeBytes);
    this.stage.gauges.set('store_cap_bytes', () => this.room?.cap?.options.bytes ?? 0);
  }
}
