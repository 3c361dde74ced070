import { LRUCache } from 'lru-cache';
import { RecentKeys } from '../../base/recent-keys.js';
import { scopeOf } from '../endpoint.js';
import { uint16, type CaptureInterface, type Direction, type Frame } from './frame.js';
import type { IpPacket } from './ip.js';

/** A shaped link's queue can hold a packet this long. A client waits a second or more before it sends one again. */
const WINDOW_MICROSECONDS = 250_000;
const MOST_PAYLOADS = 100_000;
/** A node may send the same bytes to many others at once. Copies follow closely, so the latest few are enough. */
const MOST_OF_ONE_PAYLOAD = 16;
const MOST_BEHIND_NAT = 10_000;

interface Seen {
  time: number;
  from: string;
  to: string;
  /** Where it was captured. One of these changes on the way through a NAT. */
  hopLimit: number;
  direction: Direction;
  interface: CaptureInterface;
}

/** Finds the datagrams that a capture of several interfaces has again, as on a Docker host's eth0, bridge and veth. */
export class Copies {
  private readonly recent = new RecentKeys<Seen[]>(MOST_PAYLOADS, WINDOW_MICROSECONDS);
  private readonly behindNat = new LRUCache<string, true>({ max: MOST_BEHIND_NAT });

  /** For the UDP datagram in `ip`. The first copy counts, or behind a known NAT the one with the public address. */
  isCopy(frame: Frame, ip: IpPacket, payload: Buffer): boolean {
    const { time, direction } = frame;
    const from = `${ip.sourceAddress()} ${uint16(ip.bytes, ip.start)}`;
    const to = `${ip.destinationAddress()} ${uint16(ip.bytes, ip.start + 2)}`;
    // Only the outer copy shows that it was sent, and has the address that its answer will come to.
    if (this.behindNat.get(from) && scopeOf(ip.destinationAddress()) !== 'private') return true;
    const packet = { time, from, to, hopLimit: ip.hopLimit, direction, interface: frame.interface };
    const key = `${ip.family === 'ipv4' ? ip.fragmentId : ''} ${payload.toString('latin1')}`;
    const earlier = this.recent.get(key, time) ?? [];
    const first = earlier.findLast((one) => isSamePacket(one, packet));
    if (!first) this.recent.set(key, [...earlier.slice(1 - MOST_OF_ONE_PAYLOAD), packet], time);
    else if (first.from !== from) this.behindNat.set(first.from, true);
    else if (first.to !== to) this.behindNat.set(to, true);
    return first !== undefined;
  }
}

function isSamePacket(first: Seen, later: Seen): boolean {
  if (Math.abs(later.time - first.time) > WINDOW_MICROSECONDS) return false;
  if (first.from === later.from && first.to === later.to) return true;
  const hasMoved =
    first.hopLimit !== later.hopLimit || first.direction !== later.direction || first.interface !== later.interface;
  return hasMoved && (first.from === later.from || first.to === later.to);
}
