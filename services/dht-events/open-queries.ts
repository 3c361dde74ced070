import { mix, mixedText } from '../../base/mix.js';
import type { Endpoint } from '../../protocols/endpoint.js';
import type { Transaction } from '../../protocols/krpc.js';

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
  hash: number;
  /** Another in the same bucket. */
  next: Entry | undefined;
}

/** libtorrent gives up after 15 s. */
const ANSWER_WITHIN = 30_000_000;
const MAX_OPEN = 1_000_000;
const LEAST_BUCKET_BITS = 10;
/** Clients use 2 to 8 bytes, and a sender must not choose how much memory a query takes. */
const TRANSACTION_BYTES = 20;
/** A full table is searched for expired queries this often, in microseconds. */
const FULL_SWEEP_INTERVAL = 5_000_000;

/**
 * The queries that wait for an answer. It is a hash table of its own because a `Map` whose keys come and go this fast
 * keeps the dead ones from being collected young, which costs more than reading the packets.
 */
export class OpenQueries {
  /** Queries that found no room, so that their answers stay unmatched. */
  forgotten = 0;
  private bucketBits = LEAST_BUCKET_BITS;
  private buckets = emptyBuckets(LEAST_BUCKET_BITS);
  private size = 0;
  private sweptAt = -Infinity;

  constructor(private readonly capacity = MAX_OPEN) {}

  add(asker: Endpoint, asked: Endpoint, transaction: Transaction, { time, method, target }: OpenQuery): void {
    const hash = hashOf(asker, asked, transaction);
    const earlier = this.find(hash, asker, asked, transaction);
    if (earlier) this.remove(earlier);
    if (this.isSweepDue(time)) this.sweep(time);
    if (this.size >= this.capacity) return void this.forgotten++;
    this.insert({
      time,
      method,
      target,
      asker: asker.address,
      asked: asked.address,
      ports: portsOf(asker, asked),
      transaction: keyOf(transaction),
      answersDue: earlier && isOpenAt(earlier, time) ? 2 : 1,
      hash,
      next: undefined,
    });
  }

  /** Gives the query that an answer at `time` is for, which is then closed. */
  answer(asker: Endpoint, asked: Endpoint, transaction: Transaction, time: number): OpenQuery | undefined {
    const entry = this.find(hashOf(asker, asked, transaction), asker, asked, transaction);
    if (!entry || !isOpenAt(entry, time)) return undefined;
    if (--entry.answersDue === 0) this.remove(entry);
    return entry;
  }

  private bucketOf(hash: number): number {
    return hash >>> (32 - this.bucketBits);
  }

  private find(hash: number, asker: Endpoint, asked: Endpoint, transaction: Transaction): Entry | undefined {
    for (let entry = this.buckets[this.bucketOf(hash)]; entry; entry = entry.next) {
      if (entry.hash !== hash || entry.ports !== portsOf(asker, asked)) continue;
      if (entry.asker === asker.address && entry.asked === asked.address && entry.transaction === keyOf(transaction))
        return entry;
    }
    return undefined;
  }

  private insert(entry: Entry): void {
    const bucket = this.bucketOf(entry.hash);
    entry.next = this.buckets[bucket];
    this.buckets[bucket] = entry;
    this.size++;
  }

  private remove(entry: Entry): void {
    const bucket = this.bucketOf(entry.hash);
    this.size--;
    let before = this.buckets[bucket] as Entry;
    if (before === entry) return void (this.buckets[bucket] = entry.next);
    while (before.next !== entry) before = before.next as Entry;
    before.next = entry.next;
  }

  private isSweepDue(time: number): boolean {
    if (this.size >= this.capacity) return Math.abs(time - this.sweptAt) >= FULL_SWEEP_INTERVAL;
    return this.size >= this.buckets.length;
  }

  /** Drops what has expired, and leaves at least half of the table free, so that the next sweep is as far off as it is dear. */
  private sweep(time: number): void {
    const kept: Entry[] = [];
    for (const first of this.buckets) {
      // Captures are not strictly in order, so a query that is a little ahead stays.
      for (let entry = first; entry; entry = entry.next)
        if (Math.abs(time - entry.time) < ANSWER_WITHIN) kept.push(entry);
    }
    this.bucketBits = Math.max(LEAST_BUCKET_BITS, Math.ceil(Math.log2(kept.length)) + 1);
    this.buckets = emptyBuckets(this.bucketBits);
    this.size = 0;
    this.sweptAt = time;
    for (const entry of kept) this.insert(entry);
  }
}

const emptyBuckets = (bits: number): (Entry | undefined)[] => new Array<undefined>(2 ** bits).fill(undefined);

function hashOf(asker: Endpoint, asked: Endpoint, transaction: Transaction): number {
  let hash = mix(mix(mixedText(asker.address), portsOf(asker, asked)), mixedText(asked.address));
  for (let at = 0; at < transaction.length && at < TRANSACTION_BYTES; at++) hash = mix(hash, transaction[at] ?? 0);
  return mix(hash, 0);
}

const isOpenAt = (query: OpenQuery, time: number): boolean => time >= query.time && time - query.time < ANSWER_WITHIN;

const portsOf = (asker: Endpoint, asked: Endpoint): number => (asker.port << 16) | asked.port;

/** The usual short ones are numbers, which take no memory of their own. The leading 1 tells their lengths apart. */
function keyOf(transaction: Transaction): number | string {
  if (transaction.length > 6) return String.fromCharCode(...transaction.slice(0, TRANSACTION_BYTES));
  let key = 1;
  for (let at = 0; at < transaction.length; at++) key = key * 256 + (transaction[at] ?? 0);
  return key;
}
