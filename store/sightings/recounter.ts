import type { Connection } from '../connection/connection.js';
import { countDays, dateOf, dayOf, noteCounted, rawDays, recountWhole, type RawDay } from './totals.js';

const SLOT_SECONDS = 600;
/** Up to here, counting a day whole costs no more than counting it in slots. */
const BUSY_DAY_ROWS = 1_000_000;
/** A busy day that nobody has written to for this many passes is counted whole, for what a killed writer left. */
const QUIET_PASSES = 20;
/** No block has this number, so the day stays marked as not counted whole. */
const NO_BLOCK = -1;
const SLOT = `toStartOfInterval(toDateTime(time, 'UTC'), INTERVAL ${SLOT_SECONDS} SECOND)`;

/** Microseconds. */
interface Span {
  first: number;
  last: number;
}

/**
 * Keeps the announce totals up with one writer. A busy day is read whole once, into counts for each hash and slot of
 * time. After that only the slots of new rows are read, and the totals of their hashes summed from those counts. Every
 * count is a maximum, so repeats, late rows and other writers do no harm.
 */
export class Recounter {
  /** For each day, the times of the announces written since the last pass. */
  private written = new Map<number, Span>();
  private readonly daysInSlots = new Set<number>();
  /** The busy days that are not counted whole, and for how many passes each has stayed at its block. */
  private watched = new Map<number, { block: number; passes: number }>();

  constructor(
    private readonly connection: Connection,
    private readonly busyDayRows = BUSY_DAY_ROWS,
  ) {}

  get hasWork(): boolean {
    return this.written.size > 0 || this.watched.size > 0;
  }

  noteAnnounce(time: number): void {
    const span = this.written.get(dayOf(time));
    if (!span) this.written.set(dayOf(time), { first: time, last: time });
    else if (time > span.last) span.last = time;
    else if (time < span.first) span.first = time;
  }

  /** The first pass counts whole whatever a killed writer left. The last begins no slots, which only pay off later. */
  async pass(when: 'first' | 'regular' | 'last'): Promise<void> {
    const { written } = this;
    this.written = new Map();
    try {
      await this.count(written, when);
    } catch (error) {
      for (const { first, last } of written.values()) [first, last].forEach((time) => this.noteAnnounce(time));
      throw error;
    }
  }

  private async count(written: ReadonlyMap<number, Span>, when: 'first' | 'regular' | 'last'): Promise<void> {
    const whole: RawDay[] = [];
    const active: RawDay[] = [];
    const watched: typeof this.watched = new Map();
    for (const day of await rawDays(this.connection)) {
      const span = written.get(day.number);
      if (!span && day.block === day.counted_block) continue;
      const before = this.watched.get(day.number);
      const passes = !span && before?.block === day.block ? before.passes + 1 : 0;
      const endsWithoutSlots = when === 'last' && span && !this.daysInSlots.has(day.number);
      if (when === 'first' || day.rows < this.busyDayRows || passes >= QUIET_PASSES || endsWithoutSlots) {
        whole.push(day);
        // Rows that are counted this way are missing from the slots.
        if (span) this.daysInSlots.delete(day.number);
        continue;
      }
      if (span) await this.countInSlots(day.number, span);
      if (passes === 0) active.push({ ...day, block: NO_BLOCK });
      watched.set(day.number, { block: day.block, passes });
    }
    await recountWhole(this.connection, whole);
    await noteCounted(this.connection, active);
    this.watched = watched;
  }

  private async countInSlots(day: number, { first, last }: Span): Promise<void> {
    const slotOf = (time: number): number => Math.floor(time / 1e6 / SLOT_SECONDS) * SLOT_SECONDS;
    const isBegun = this.daysInSlots.has(day);
    const params = { day: dateOf(day), from: slotOf(first), to: slotOf(last) + SLOT_SECONDS };
    // Each part knows its earliest and latest time, so older parts are not read.
    const announces = `kind = 'announce' AND toDate(time) = {day:Date}
                       ${isBegun ? 'AND time >= {from:DateTime} AND time < {to:DateTime}' : ''}`;
    await this.connection.execute({
      sql: `INSERT INTO _announce_slots
            SELECT infohash, ${SLOT} AS slot, count() FROM _sightings FINAL WHERE ${announces} GROUP BY infohash, slot
            SETTINGS do_not_merge_across_partitions_select_final = 1`,
      params,
    });
    if (!isBegun) {
      await countDays(this.connection, [day]);
      return void this.daysInSlots.add(day);
    }
    await this.connection.execute({
      sql: `INSERT INTO _announces
            SELECT infohash, {day:Date}, sum(most) FROM (
              SELECT infohash, max(announces) AS most FROM _announce_slots
              WHERE toDate(time) = {day:Date} AND infohash IN (
                SELECT infohash FROM _sightings
                WHERE kind = 'announce' AND time BETWEEN fromUnixTimestamp64Micro({first:Int64}) AND fromUnixTimestamp64Micro({last:Int64})
              )
              GROUP BY infohash, time
            ) GROUP BY infohash`,
      params: { ...params, first, last },
    });
  }
}
