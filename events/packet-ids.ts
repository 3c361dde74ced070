import type { DhtMessage, Sighting } from './index.js';

type Packet = Sighting | DhtMessage;

/** What an id keeps of the hash: its low 12 bits. */
const KEPT = 4096;
/** Only a capture whose clock stands still has more in one microsecond. */
const MOST_AT_ONCE = 1_000_000;

/**
 * Makes the `id` of a sighting or message from the hash of its sender and transaction, which would give the sender away.
 * The low bits of FNV-1a depend only on the low bits of each step. So however many ids are known, they tell at most 12
 * bits about an address and port, and none unless the transactions can be guessed. Where two packets would then have one
 * identity, the second gets a number above those bits. The id needs no key, so every store and release agrees on it.
 */
export class PacketIds {
  private readonly groups = new Map<number, { subject: string; kind: string; id: number }[]>();
  private count = 0;
  private time = -1;

  /** `remembered` is for input that is not in order of time: so many packets may lie between two of one microsecond. */
  constructor(private readonly remembered = 0) {}

  idOf(packet: Packet): number {
    const { time, id } = packet;
    // The sink refuses it, with the reason.
    if (id >>> 0 !== id) return id;
    if (this.count > (time === this.time ? MOST_AT_ONCE : this.remembered)) {
      this.groups.clear();
      this.count = 0;
    }
    this.time = time;
    const key = (time % 2 ** 40) * KEPT + (id % KEPT);
    const [subject, kind] = packet.type === 'message' ? [packet.node_id, ''] : [packet.infohash, packet.kind];
    const group = this.groups.get(key) ?? [];
    let number = 0;
    for (const other of group) {
      if (other.subject !== subject || other.kind !== kind) continue;
      if (other.id === id) return (id % KEPT) + KEPT * number;
      number++;
    }
    if (group.push({ subject, kind, id }) === 1) this.groups.set(key, group);
    this.count++;
    return (id % KEPT) + KEPT * number;
  }
}
