import { every } from '../../base/clock.js';
import { causeOf } from '../../base/errors.js';
import type { Stage } from '../../engine/stage.js';
import type { WeirEvent } from '../../events/index.js';
import { replayedFiles } from '../../services/replayed-files.js';
import { StoreCap, type CapOptions } from '../../services/store-cap.js';
import { storeSpace, type StoreSpace } from '../../services/store-space.js';
import { storeTotals } from '../../services/store-totals.js';
import type { Connection } from '../../store/connection/connection.js';
import { noteCaptures, writerId } from '../../store/sightings/origins.js';
import { closedDays, DAY_MS, expireDays } from '../../store/sightings/retention.js';
import type { Settler } from '../../store/sightings/settle.js';
import { TrustedTime } from '../../store/sightings/trusted-time.js';
import { storeUsage } from '../../store/upkeep/usage.js';
import { originsOf, type Destination } from './tables/destination.js';

interface Limits {
  retention?: number | undefined;
  max_size?: number | undefined;
  when_full: CapOptions['whenFull'];
}

const INTERVAL_MS = 30_000;
/** A smaller lag of retention behind the clock is not worth a message. */
const NOTABLE_LAG_MS = 3_600_000;

/** What a sink does besides inserting: it applies retention, watches the store's size, and has the totals settled. */
export class Maintenance {
  readonly originOf: Destination['originOf'];
  private readonly time: TrustedTime;
  private closed = new Map<string, Set<number>>();
  private storeBytes = 0;
  private wasLagging = false;
  private pass: Promise<void> | undefined;
  private stopTimer: (() => void) | undefined;

  private constructor(
    private readonly connection: Connection,
    private readonly limits: Limits,
    private readonly stage: Stage,
    private readonly writer: string,
    private readonly space: StoreSpace,
    readonly settler: Settler,
  ) {
    this.originOf = originsOf(writer, stage.run.settings.name);
    this.time = new TrustedTime(connection, INTERVAL_MS);
  }

  static async start(connection: Connection, limits: Limits, stage: Stage): Promise<Maintenance> {
    const { run } = stage;
    const { data, clickhouse, name } = run.settings;
    const space = await run.use(storeSpace);
    space.data = clickhouse ? undefined : data;
    stage.alerts.set('store_full', () => space.alert);
    const [writer, { settler }] = [await writerId(connection, name), await run.use(storeTotals)];
    const started = new Maintenance(connection, limits, stage, writer, space, settler);
    await started.tidy('first');
    await started.applyCap();
    started.stopTimer = every(run.clock, INTERVAL_MS, () => {
      started.pass ??= started
        .tidy('regular')
        .catch((error: unknown) => stage.warn(`can't look after the store yet: ${causeOf(error)}`))
        .finally(() => (started.pass = undefined));
    });
    return started;
  }

  async waitForSpace(): Promise<void> {
    await this.space.cap?.waitForSpace();
  }

  /** The events without the sightings of days that retention has closed. */
  onOpenDays(events: readonly WeirEvent[]): readonly WeirEvent[] {
    if (!this.hasClosedDays) return events;
    return events.filter((event) => event.type !== 'sighting' || !this.isClosed(this.originOf(event), event.time));
  }

  get hasClosedDays(): boolean {
    return this.closed.size > 0;
  }

  readonly isClosed = (origin: string, time: number): boolean =>
    this.closed.get(origin)?.has(Math.floor(time / 1000 / DAY_MS)) ?? false;

  async checkSize(): Promise<void> {
    await this.space.cap?.afterWrite();
  }

  async finish(): Promise<void> {
    this.stopTimer?.();
    await this.pass;
    await this.settler.finish();
    await noteCaptures(this.connection, this.writer, await this.stage.run.use(replayedFiles));
    await this.space.cap?.settle();
  }

  private async applyCap(): Promise<void> {
    const { space } = this;
    const { max_size: bytes, when_full: whenFull } = this.limits;
    if (!bytes || bytes > (space.cap?.options.bytes ?? Infinity)) return;
    if (bytes !== space.cap?.options.bytes) {
      space.cap?.close();
      space.cap = new StoreCap(this.connection, { bytes, whenFull }, this.stage);
    }
    await space.cap.start();
  }

  private async tidy(when: 'first' | 'regular'): Promise<void> {
    const { retention } = this.limits;
    if (retention) await this.expire(retention);
    this.closed = await closedDays(this.connection, this.writer);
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
    const expired = await expireDays(this.connection, this.writer, trusted - retention);
    if (expired.length > 0) this.stage.info(`retention dropped this pipeline's raw sightings of ${expired.join(', ')}`);
  }

  private async showSize(): Promise<void> {
    this.storeBytes = (await storeUsage(this.connection, this.space.data)).bytes;
    this.stage.gauges.set('store_bytes', () => this.space.cap?.bytes ?? this.storeBytes);
    this.stage.gauges.set('store_cap_bytes', () => this.space.cap?.options.bytes ?? 0);
  }
}
