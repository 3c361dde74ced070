import type { Endpoint } from '../endpoint.js';
import { parseMessage, type Message } from '../krpc.js';
import { Copies } from './copies.js';
import { TOO_SHORT, type IpPlace } from './ethernet.js';
import { Fragments } from './fragments.js';
import { uint16, uint8, type Frame } from './frame.js';
import { IpPacket, TCP, UDP } from './ip.js';
import { findIp, mayBeCopy } from './link.js';
import { MetadataCollector } from './metadata-collector.js';
import { PeerConnections } from './peer-connections.js';
import { udpServiceName } from './protocol-names.js';
import { Tally } from './tally.js';
import { followTcp } from './tcp.js';
import { ipInIp, ipInUdp } from './tunnels.js';
import { followUtp, startsLikeUtp } from './utp.js';

export interface DhtDatagram {
  family: IpPacket['family'];
  message: Message;
}

const UDP_HEADER_BYTES = 8;
/** A cloud's mirror of a cluster's overlay, sent through its load balancer, makes three. */
const MAX_TUNNELS = 8;

/** Finds the DHT messages and the torrent metadata in captured frames, and accounts for every frame. */
export class Dissector {
  readonly tally = new Tally();
  private readonly ip = new IpPacket();
  private readonly fragments = new Fragments((packets) => (this.tally.malformed += packets));
  private readonly copies = new Copies();
  private readonly tcp: PeerConnections;
  private readonly utp: PeerConnections;
  /** How many tunnels of the current frame have been entered. */
  private tunnels = 0;

  /** `onMetadata` is given each verified `info` dictionary while the frame that completes it is dissected. */
  constructor(onMetadata: (info: Buffer) => void) {
    const { tally } = this;
    const collector = new MetadataCollector(onMetadata, () => tally.mismatchedMetadata++);
    this.utp = new PeerConnections('utp', collector, tally.utpStreams);
    this.tcp = new PeerConnections('tcp', collector, tally.streams, ({ isBitTorrent, packets }) =>
      isBitTorrent ? (tally.peer += packets) : tally.addOther('TCP', packets),
    );
  }

  /** The DHT message that a frame holds or completes. With `packets` 0, the frame is followed but not counted. */
  dissect(frame: Frame, packets: number): DhtDatagram | undefined {
    this.tunnels = 0;
    return this.readIp(frame, frame.bytes, findIp(frame), frame.end, packets);
  }

  /** The bytes of the datagram that `dissect` has just given. Like its endpoints, most never need them. */
  readonly datagram = (): Buffer => {
    const { bytes, start, end } = this.ip;
    return bytes.subarray(start + UDP_HEADER_BYTES, Math.min(start + uint16(bytes, start + 4), end));
  };

  sender(): Endpoint {
    return { address: this.ip.sourceAddress(), port: uint16(this.ip.bytes, this.ip.start) };
  }

  receiver(): Endpoint {
    return { address: this.ip.destinationAddress(), port: uint16(this.ip.bytes, this.ip.start + 2) };
  }

  /** Counts the packets of unfinished datagrams and open connections. */
  end(): void {
    this.fragments.end();
    this.tcp.end();
    this.utp.end();
  }

  private readIp(frame: Frame, bytes: Buffer, at: IpPlace, end: number, packets: number): DhtDatagram | undefined {
    const { ip, tally } = this;
    if (typeof at === 'string') return void tally.addOther(at, packets);
    const decoded = at === TOO_SHORT ? 'too short' : ip.decode(bytes, at, end);
    const isShort = decoded === 'too short' || (decoded === 'ok' && ip.isShort);
    if (isShort && frame.isCut && this.tunnels === 0) tally.cut += packets;
    if (decoded !== 'ok' || (isShort && (!frame.isCut || ip.isFragment))) return void (tally.malformed += packets);
    if (ip.isFragment) {
      const joined = this.fragments.add(ip, frame.time, packets);
      if (!joined) return undefined;
      packets = joined.packets;
      if (ip.replacePayload(joined.payload, joined.protocol) !== 'ok') return void (tally.malformed += packets);
    }
    if (ip.protocol === UDP) return this.readUdp(frame, packets);
    if (ip.protocol !== TCP) return this.readInner(frame, ipInIp(ip), packets);
    if (!followTcp(this.tcp, ip, packets)) tally.malformed += packets;
    return undefined;
  }

  private readInner(frame: Frame, at: IpPlace, packets: number): DhtDatagram | undefined {
    if (++this.tunnels > MAX_TUNNELS) return void this.tally.addOther('tunnels nested too deep', packets);
    // A mirror's copies all arrive, whichever way the packets themselves went.
    frame.direction = 'unknown';
    return this.readIp(frame, this.ip.bytes, at, this.ip.end, packets);
  }

  private readUdp(frame: Frame, packets: number): DhtDatagram | undefined {
    const { ip, tally } = this;
    const { bytes, start, end, isShort, family } = ip;
    const payloadAt = start + UDP_HEADER_BYTES;
    const statedEnd = start + uint16(bytes, start + 4);
    if (payloadAt > end || statedEnd < payloadAt || (statedEnd > end && !isShort)) {
      return void (tally.malformed += packets);
    }
    const message = statedEnd <= end ? parseMessage(bytes, payloadAt, statedEnd) : undefined;
    if (message) {
      if (mayBeCopy(frame) && this.copies.isCopy(frame, ip, this.datagram())) {
        return void tally.addOther('copies on another interface', packets);
      }
      tally.dht += packets;
      return { family, message };
    }
    const datagram = this.datagram();
    if (startsLikeKrpc(datagram)) return void (tally.malformed += packets);
    const port = uint16(bytes, start + 2);
    const inner = ipInUdp(port, bytes, payloadAt, end);
    // A peer may listen on a tunnel's port, and the headers can look alike. Only a tunnel leads to IP.
    if ((typeof inner !== 'number' || inner === TOO_SHORT) && startsLikeUtp(datagram)) {
      tally.peer += packets;
      return void followUtp(this.utp, ip, datagram, packets);
    }
    return this.readInner(frame, inner ?? udpServiceName(uint16(bytes, start), port), packets);
  }
}

function startsLikeKrpc(datagram: Buffer): boolean {
  return uint8(datagram, 0) === 0x64 && /^d\d:/.test(datagram.toString('latin1', 0, 3));
}
