/** What became of a capture's packets. Once it has ended, each is in exactly one of the first four. */
export class Tally {
  dht = 0;
  /** Plaintext BitTorrent over TCP, and uTP. */
  peer = 0;
  other = 0;
  malformed = 0;

  /** Packets that lost part of their IP payload to the snap length. */
  cut = 0;
  /** TCP connections that carried data: BitTorrent read to its end, BitTorrent that broke off, and the rest. */
  streams = { read: 0, broken: 0, foreign: 0 };
  /** Metadata that arrived whole and didn't match its hash. */
  mismatchedMetadata = 0;
}
