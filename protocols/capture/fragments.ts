import { LRUCache } from 'lru-cache';
import type { IpPacket } from './ip.js';
import { OrderedBytes } from './ordered-bytes.js';

interface Unfinished {
  since: number;
  packets: number;
  /** Known from the first fragment. */
  protocol: number;
  /** Known from the last. */
  length: number | undefined;
  parts: Buffer[];
  order: OrderedBytes;
}

export interface Joined {
  payload: Buffer;
  protocol: number;
  /** The sum of `packets` over its fragments. */
  packets: number;
}

/** As on Linux. Identifiers come round again, so an old fragment must not join a new datagram. */
const TIMEOUT_MICROSECONDS = 30_000_000;
const MAX_DATAGRAMS = 4096;
const MAX_BYTES = 16 * 2 ** 20;

/** Joins IP fragments. Past its bounds it gives up the datagram that has waited longest. */
export class Fragments {
  private readonly unfinished: LRUCache<string, Unfinished>;

  /** `lost` is told how many packets belonged to a datagram that never became whole. */
  constructor(lost: (packets: number) => void) {
    this.unfinished = new LRUCache({
      max: MAX_DATAGRAMS,
      maxSize: MAX_BYTES,
      dispose: ({ packets }) => lost(packets),
    });
  }

  add(ip: IpPacket, time: number, packets: number): Joined | undefined {
    const key = `${ip.addressKey()}${ip.family === 'ipv4' ? ip.protocol : ''}/${ip.fragmentId}`;
    const found = this.unfinished.get(key);
    const earlier = found && Math.abs(time - found.since) <= TIMEOUT_MICROSECONDS ? found : begin(time);
    // The cache weighs an entry again only when given a new object, and then disposes of the old one.
    const datagram = { ...earlier, packets: earlier.packets + packets };
    earlier.packets = 0;
    const { order, parts } = datagram;
    if (ip.fragmentOffset === 0) datagram.protocol = ip.protocol;
    if (!ip.moreFragments) datagram.length = ip.fragmentOffset + ip.end - ip.start;
    order.add(ip.fragmentOffset, ip.bytes.subarray(ip.start, ip.end));
    if (datagram.length === undefined || order.next < datagram.length) {
      this.unfinished.set(key, datagram, { size: Math.min(1 + order.next + order.heldBytes, MAX_BYTES) });
      if (order.heldBytes > MAX_BYTES) this.unfinished.delete(key);
      return undefined;
    }
    // An expired entry takes its place, because deleting a cache's only entry wipes all of its slots, which is slow.
    this.unfinished.set(key, begin(-Infinity), { size: 1 });
    return { payload: Buffer.concat(parts, datagram.length), protocol: datagram.protocol, packets: datagram.packets };
  }

  end(): void {
    this.unfinished.clear();
  }
}

function begin(since: number): Unfinished {
  const parts: Buffer[] = [];
  const order = new OrderedBytes((bytes) => parts.push(Buffer.from(bytes)));
  return { since, packets: 0, protocol: 0, length: undefined, parts, order };
}
