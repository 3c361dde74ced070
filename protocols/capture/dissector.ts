import type { Endpoint } from '../endpoint.js';
import { Fragments } from './fragments.js';
import { uint16, uint8, type Frame } from './frame.js';
import { IpPacket, TCP, UDP } from './ip.js';
import { outlineOf, type Outline } from './krpc-outline.js';
import { findIp, NOT_IP, TOO_SHORT } from './link.js';
import { MetadataCollector } from './metadata-collector.js';
import { Tally } from './tally.js';
import { TcpConnections } from './tcp-connections.js';

export interface DhtDatagram {
  family: IpPacket['family'];
  datagram: Buffer;
  outline: Outline;
}

const UDP_HEADER_BYTES = 8;
const UTP_HEADER_BYTES = 20;

/** Finds the DHT messages and the torrent metadata in captured frames, and accounts for every frame. */
export class Dissector {
  readonly tally = new Tally();
  private readonly ip = new IpPacket();
  private readonly fragments = new Fragments((packets) => (this.tally.malformed += packets));
  private readonly connections: TcpConnections;

  /** `onMetadata` is given each verified `info` dictionary while the frame that completes it is dissected. */
  constructor(onMetadata: (info: Buffer) => void) {
    const collector = new MetadataCollector(onMetadata, () => this.tally.mismatchedMetadata++);
    this.connections = new TcpConnections(this.tally, collector);
  }

  /** The DHT message that a frame holds or completes. With `packets` 0, the frame is followed but not counted. */
  dissect(frame: Frame, packets: number): DhtDatagram | undefined {
    const { ip, tally } = this;
    const at = findIp(frame);
    if (at === NOT_IP) return void (tally.other += packets);
    const decoded = at === TOO_SHORT ? 'too short' : ip.decode(frame.bytes, at, frame.end);
    const isShort = decoded === 'too short' || (decoded === 'ok' && ip.isShort);
    if (isShort && frame.isCut) tally.cut += packets;
    if (decoded !== 'ok' || (isShort && (!frame.isCut || ip.isFragment))) return void (tally.malformed += packets);
    if (ip.isFragment) {
      const joined = this.fragments.add(ip, frame.time, packets);
      if (!joined) return undefined;
      packets = joined.packets;
      if (ip.replacePayload(joined.payload, joined.protocol) !== 'ok') return void (tally.malformed += packets);
    }
    if (ip.protocol === UDP) return this.readUdp(packets);
    if (ip.protocol !== TCP) tally.other += packets;
    else if (!this.connections.add(ip, packets)) tally.malformed += packets;
    return undefined;
  }

  /** Who sent the datagram that `dissect` has just given. Most messages never need it. */
  sender(): Endpoint {
    return { address: this.ip.sourceAddress(), port: uint16(this.ip.bytes, this.ip.start) };
  }

  /** Counts the packets of unfinished datagrams and open connections. */
  end(): void {
    this.fragments.end();
    this.connections.end();
  }

  private readUdp(packets: number): DhtDatagram | undefined {
    const { bytes, start, end, isShort, family } = this.ip;
    const { tally } = this;
    const payloadAt = start + UDP_HEADER_BYTES;
    const statedEnd = start + uint16(bytes, start + 4);
    if (payloadAt > end || statedEnd < payloadAt || (statedEnd > end && !isShort)) {
      return void (tally.malformed += packets);
    }
    const datagram = bytes.subarray(payloadAt, Math.min(statedEnd, end));
    const outline = statedEnd <= end ? outlineOf(datagram) : undefined;
    if (outline) {
      tally.dht += packets;
      return { family, datagram, outline };
    }
    tally[startsLikeKrpc(datagram) ? 'malformed' : startsLikeUtp(datagram) ? 'peer' : 'other'] += packets;
    return undefined;
  }
}

function startsLikeKrpc(datagram: Buffer): boolean {
  return uint8(datagram, 0) === 0x64 && /^d\d:/.test(datagram.toString('latin1', 0, 3));
}

/** BEP 29: a type up to 4 and version 1 share the first byte, and the second names a known extension or none. */
function startsLikeUtp(datagram: Buffer): boolean {
  const first = uint8(datagram, 0);
  return datagram.length >= UTP_HEADER_BYTES && (first & 15) === 1 && first >> 4 <= 4 && uint8(datagram, 1) <= 3;
}
