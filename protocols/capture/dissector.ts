import { Copies } from './copies.js';
import { Datagrams, UDP_HEADER_BYTES } from './datagrams.js';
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

/** A cloud's mirror of a cluster's overlay, sent through its load balancer, makes three. */
const MAX_TUNNELS = 8;

/** Finds the DHT's datagrams and the torrent metadata in captured frames, and accounts for every other frame. */
export class Dissector {
  readonly tally = new Tally();
  /** Those that may be messages, and are not taken yet. */
  datagrams = new Datagrams();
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

  /** With `packets` 0, the frame is followed but not counted. */
  dissect(frame: Frame, packets: number): void {
    this.tunnels = 0;
    this.readIp(frame, frame.bytes, findIp(frame), frame.end, packets);
  }

  takeDatagrams(): Datagrams {
    const { datagrams } = this;
    this.datagrams = new Datagrams();
    return datagrams;
  }

  /** Counts the packets of unfinished datagrams and open connections. */
  end(): void {
    this.fragments.end();
    this.tcp.end();
    this.utp.end();
  }

  private readIp(frame: Frame, bytes: Buffer, at: IpPlace, end: number, packets: number): void {
    const { ip, tally } = this;
    if (typeof at === 'string') return void tally.addOther(at, packets);
    const decoded = at === TOO_SHORT ? 'too short' : ip.decode(bytes, at, end);
    const isShort = decoded === 'too short' || (decoded === 'ok' && ip.isShort);
    if (isShort && frame.isCut && this.tunnels === 0) tally.cut += packets;
    if (decoded !== 'ok' || (isShort && (!frame.isCut || ip.isFragment))) return void (tally.malformed += packets);
    if (ip.isFragment) {
      const joined = this.fragments.add(ip, frame.time, packets);
      if (!joined) return;
      packets = joined.packets;
      if (ip.replacePayload(joined.payload, joined.protocol) !== 'ok') return void (tally.malformed += packets);
    }
    if (ip.protocol === UDP) return this.readUdp(frame, packets);
    if (ip.protocol !== TCP) return this.readInner(frame, ipInIp(ip), packets);
    if (!followTcp(this.tcp, ip, packets)) tally.malformed += packets;
  }

  private readInner(frame: Frame, at: IpPlace, packets: number): void {
    if (++this.tunnels > MAX_TUNNELS) return void this.tally.addOther('tunnels nested too deep', packets);
    // A mirror's copies all arrive, whichever way the packets themselves went.
    frame.direction = 'unknown';
    return this.readIp(frame, this.ip.bytes, at, this.ip.end, packets);
  }

  private readUdp(frame: Frame, packets: number): void {
    const { ip, tally } = this;
    const { bytes, start, end, isShort } = ip;
    const payloadAt = start + UDP_HEADER_BYTES;
    const statedEnd = start + uint16(bytes, start + 4);
    if (payloadAt > end || statedEnd < payloadAt || (statedEnd > end && !isShort)) {
      return void (tally.malformed += packets);
    }
    if (startsLikeKrpc(bytes, payloadAt, Math.min(statedEnd, end))) {
      if (statedEnd > end) return void (tally.malformed += packets);
      if (mayBeCopy(frame) && this.copies.isCopy(frame, ip, bytes.subarray(payloadAt, statedEnd)))
        return tally.addOther('copies on another interface', packets);
      return this.datagrams.add(frame, ip, statedEnd, packets);
    }
    const datagram = bytes.subarray(payloadAt, Math.min(statedEnd, end));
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

/** A dictionary, and the length of its first key. */
function startsLikeKrpc(bytes: Buffer, start: number, end: number): boolean {
  if (uint8(bytes, start) !== 0x64) return false;
  let at = start + 1;
  while (at < end && uint8(bytes, at) >= 0x30 && uint8(bytes, at) <= 0x39) at++;
  return at > start + 1 && at < end && uint8(bytes, at) === 0x3a;
}
