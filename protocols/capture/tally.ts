/** Connections that carried data: BitTorrent read to its end, BitTorrent that broke off, and the rest. */
export interface StreamCounts {
  read: number;
  broken: number;
  foreign: number;
}

/** What became of a capture's packets. Once it has ended, each is in exactly one of the first four. */
export class Tally {
  dht = 0;
  /** Plaintext BitTorrent over TCP, and uTP. */
  peer = 0;
  other = 0;
  malformed = 0;

  /** `other` by protocol. Its size is bounded by the 16 bits that number a protocol. */
  readonly otherKinds = new Map<string, number>();
  /** Packets that lost part of their IP payload to the snap length. */
  cut = 0;
  readonly streams: StreamCounts = { read: 0, broken: 0, foreign: 0 };
  readonly utpStreams: StreamCounts = { read: 0, broken: 0, foreign: 0 };
  /** Metadata that arrived whole and didn't match its hash. */
  mismatchedMetadata = 0;

  addOther(kind: string, packets: number): void {
    this.other += packets;
    if (packets > 0) this.otherKinds.set(kind, (this.otherKinds.get(kind) ?? 0) + packets);
  }
}
