import { mix, mixedText } from '../base/mix.js';
import type { Endpoint } from '../protocols/endpoint.js';

export interface OpenQuery {
  /** Microseconds since 1970. */
  time: number;
  method: string;
  target: string;
}

interface Entry extends OpenQuery {
  asker: string;
  asked: string;
  ports: number;
  transaction: number | string;
  /** More than one where it was sent again, or a mirror port copied it twice. */
  answersDue: number;
  /** Another in the same bucket. */
  next: Entry | undefined;
}

/** libtorrent gives up after 15 s. */
const ANSWER_WITHIN = 30_000_000;
const MAX_OPEN = 1_000_000;
const BUCKET_BITS = 17;
/** Clients use 2 to 8 bytes, and a sender must not choose how much memory a query takes. */
const TRANSACTION_BYTES = 20;
/** A full table is searched for expired queries this often, in microseconds. */
const FULL_SWEEP_INTERVAL = 1_000_000;

/**
 * The queries that wait for an answer. It is a hash table of its own because a `Map` whose keys come and go this fast
 * keeps the dead ones from being collected young, which costs more than reading the packets.
 */
export class OpenQueries {
  /** Queries that found no room, so that their answers stay unmatched. */
  forgotten = 0;
  private readonly buckets = new Array<Entry | undefined>(2 ** BUCKET_BITS).fill(undefined);
  private size = 0;
  private swept = { time: -Infinity, size: 0 };

  constructor(private readonly capacity = MAX_OPEN) {}

  add(asker: Endpoint, asked: Endpoint, transaction: Buffer, { time, method, target }: OpenQuery): void {
    const bucket = this.bucketOf(asker, asked, transaction);
    const earlier = this.find(bucket, asker, asked, transaction);
    if (earlier) this.remove(bucket, earlier);
    if (this.isSweepDue(time)) this.sweep(time);
    if (this.size >= this.capacity) return void this.forgotten++;
    this.size++;
    this.buckets[bucket] = {
      time,
      method,
      target,
      asker: asker.address,
      asked: asked.address,
      ports: portsOf(asker, asked),
      transaction: keyOf(transaction),
      answersDue: earlier && isOpenAt(earlier, time) ? 2 : 1,
      next: this.buckets[bucket],
    };
  }

  /** Gives the query that an answer at `time` is for, which is then closed. */
  answer(asker: Endpoint, asked: Endpoint, transaction: Buffer, time: number): OpenQuery | undefined {
    const bucket = this.bucketOf(asker, asked, transaction);
    const entry = this.find(bucket, asker, asked, transaction);
    if (!entry || !isOpenAt(entry, time)) return undefined;
    if (--entry.answersDue === 0) this.remove(bucket, entry);
    return entry;
  }

  private bucketOf(asker: Endpoint, asked: Endpoint, transaction: Buffer): number {
    let hash = mix(mix(mixedText(asker.address), portsOf(asker, asked)), mixedText(asked.address));
    for (let at = 0; at < transaction.length && at < TRANSACTION_BYTES; at++) hash = mix(hash, transaction[at] ?? 0);
    return mix(hash, 0) >>> (32 - BUCKET_BITS);
  }

  private find(bucket: number, asker: Endpoint, asked: Endpoint, transaction: Buffer): Entry | undefined {
    for (let entry = this.buckets[bucket]; entry; entry = entry.next) {
      const isBetween =
        entry.ports === portsOf(asker, asked) && entry.asker === asker.address && entry.asked === asked.address;
      if (isBetween && entry.transaction === keyOf(transaction)) return entry;
    }
    return undefined;
  }

  private remove(bucket: number, entry: Entry): void {
    this.size--;
    let before = this.buckets[bucket] as Entry;
    if (before === entry) return void (this.buckets[bucket] = entry.next);
    while (before.next !== entry) before = before.next as Entry;
    before.next = entry.next;
  }

  /** Each sweep is paid for by the queries that came since the last. */
  private isSweepDue(time: number): boolean {
    const { size, swept } = this;
    if (size >= this.capacity) return Math.abs(time - swept.time) >= FULL_SWEEP_INTERVAL;
    return size >= 2 * swept.size + this.buckets.length / 8;
  }

  private sweep(time: number): void {
    this.buckets.forEach((first, bucket) => {
      for (let entry = first; entry; entry = entry.next) {
        // Captures are not strictly in order, so a query that is a little ahead stays.
        if (Math.abs(time - entry.time) >= ANSWER_WITHIN) this.remove(bucket, entry);
      }
    });
    this.swept = { time, size: this.size };
  }
}

const isOpenAt = (query: OpenQuery, time: number): boolean => time >= query.time && time - query.time < ANSWER_WITHIN;

const portsOf = (asker: Endpoint, asked: Endpoint): number => (asker.port << 16) | asked.port;

/** The usual short ones are numbers, which take no memory of their own. The leading 1 tells their lengths apart. */
function keyOf(transaction: Buffer): number | string {
  if (transaction.length > 6) return transaction.toString('latin1', 0, TRANSACTION_BYTES);
  let key = 1;
  for (let at = 0; at < transaction.length; at++) key = key * 256 + (transaction[at] ?? 0);
  return key;
}
