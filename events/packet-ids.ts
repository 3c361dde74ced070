import type { DhtMessage, Sighting } from './index.js';

type Packet = Sighting | DhtMessage;

/** What an id keeps of the hash: its low 12 bits. */
const KEPT = 4096;
/** Only a capture whose clock stands still has more in one microsecond. */
const MOST_AT_ONCE = 1_000_000;

interface Seen {
  time: number;
  id: number;
  subject: string;
  kind: string;
}

const keyOf = ({ time, id }: Seen): number => (time % 2 ** 40) * KEPT + (id % KEPT);

/**
 * Makes the `id` of a sighting or message from the hash of its sender and transaction, which would give the sender away.
 * The low bits of FNV-1a depend only on the low bits of each step. So however many ids are known, they tell at most 12
 * bits about an address and port, and none unless the transactions can be guessed. Where two packets would then have one
 * identity, the second gets a number above those bits. The id needs no key, so every store and release agrees on it.
 */
export class PacketIds {
  private first: Seen | undefined;
  private groups: Map<number, Seen[]> | undefined;
  private count = 0;
  private time = -1;

  /** `remembered` is for input that is not in order of time: so many packets may lie between two of one microsecond. */
  constructor(private readonly remembered = 0) {}

  idOf(packet: Packet): number {
    const { time, id } = packet;
    // The sink refuses it, with the reason.
    if (id >>> 0 !== id) return id;
    const isMessage = packet.type === 'message';
    const seen = {
      time,
      id,
      subject: isMessage ? packet.node_id : packet.infohash,
      kind: isMessage ? '' : packet.kind,
    };
    const isAfresh = !this.first || this.count > (time === this.time ? MOST_AT_ONCE : this.remembered);
    this.time = time;
    if (!isAfresh) return (id % KEPT) + KEPT * this.numberOf(seen);
    // Most packets are alone in their microsecond, and need no table.
    [this.first, this.groups, this.count] = [seen, undefined, 1];
    return id % KEPT;
  }

  private numberOf(seen: Seen): number {
    const groups = (this.groups ??= new Map(this.first && [[keyOf(this.first), [this.first]]]));
    const group = groups.get(keyOf(seen)) ?? [];
    let number = 0;
    for (const other of group) {
      if (other.subject !== seen.subject || other.kind !== seen.kind) continue;
      if (other.id === seen.id) return number;
      number++;
    }
    if (group.push(seen) === 1) groups.set(keyOf(seen), group);
    this.count++;
    return number;
  }
}
