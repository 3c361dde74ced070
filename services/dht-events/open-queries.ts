import type { Endpoint } from '../../protocols/endpoint.js';

export interface OpenQuery {
  /** Microseconds since 1970. */
  time: number;
  method: string;
  target: string;
}

interface Entry extends OpenQuery {
  /** More than one where it was sent again, or a mirror port copied it twice. */
  answersDue: number;
}

/** libtorrent gives up after 15 s. */
const ANSWER_WITHIN = 30_000_000;
const [FIRST_SWEEP_SIZE, MAX_OPEN] = [1024, 1_000_000];
/** Clients use 2 to 8 bytes, and a sender must not choose how much memory a query takes. */
const TRANSACTION_BYTES = 20;
/** A full table is searched for expired queries this often, in microseconds. */
const FULL_SWEEP_INTERVAL = 5_000_000;

/** The queries that wait for an answer. */
export class OpenQueries {
  /** Queries that came while the table was full, so that their answers stay unmatched. */
  forgotten = 0;
  private readonly entries = new Map<string, Entry>();
  private sweepAtSize = FIRST_SWEEP_SIZE;
  private sweptAt = -Infinity;

  constructor(private readonly capacity = MAX_OPEN) {}

  add(asker: Endpoint, asked: Endpoint, transaction: Buffer, { time, method, target }: OpenQuery): void {
    if (this.isSweepDue(time)) this.sweep(time);
    const key = keyOf(asker, asked, transaction);
    const earlier = this.entries.get(key);
    if (!earlier && this.entries.size >= this.capacity) return void this.forgotten++;
    this.entries.set(key, { time, method, target, answersDue: earlier && isOpenAt(earlier, time) ? 2 : 1 });
  }

  /** Gives the query that an answer at `time` is for, which is then closed. */
  answer(asker: Endpoint, asked: Endpoint, transaction: Buffer, time: number): OpenQuery | undefined {
    const key = keyOf(asker, asked, transaction);
    const entry = this.entries.get(key);
    if (!entry || !isOpenAt(entry, time)) return undefined;
    if (--entry.answersDue === 0) this.entries.delete(key);
    return entry;
  }

  private isSweepDue(time: number): boolean {
    const { size } = this.entries;
    return size >= this.capacity ? Math.abs(time - this.sweptAt) >= FULL_SWEEP_INTERVAL : size >= this.sweepAtSize;
  }

  /** Drops what has expired. The table may then double before the next sweep, so that sweeps are rare. */
  private sweep(time: number): void {
    for (const [key, entry] of this.entries) {
      // Captures are not strictly in order, so a query that is a little ahead stays.
      if (Math.abs(time - entry.time) >= ANSWER_WITHIN) this.entries.delete(key);
    }
    this.sweepAtSize = Math.max(FIRST_SWEEP_SIZE, 2 * this.entries.size);
    this.sweptAt = time;
  }
}

const isOpenAt = (query: OpenQuery, time: number): boolean => time >= query.time && time - query.time < ANSWER_WITHIN;

function keyOf(asker: Endpoint, asked: Endpoint, transaction: Buffer): string {
  const id = transaction.toString('latin1', 0, TRANSACTION_BYTES);
  return `${asker.address} ${asker.port} ${asked.address} ${asked.port} ${id}`;
}
