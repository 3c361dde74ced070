import { DATA, FIN, readUtpPacket } from '../peer/utp-packet.js';
import { uint8 } from './frame.js';
import type { IpPacket } from './ip.js';
import { identify, type PeerConnections } from './peer-connections.js';

const HEADER_BYTES = 20;

/** BEP 29: a type up to 4 and version 1 share the first byte, and the second names a known extension or none. */
export function startsLikeUtp(datagram: Buffer): boolean {
  const first = uint8(datagram, 0);
  return datagram.length >= HEADER_BYTES && (first & 15) === 1 && first >> 4 <= 4 && uint8(datagram, 1) <= 3;
}

/** Gives a uTP packet that counts as `packets` to its connection. A flow starts at its handshake, so SYNs aren't needed. */
export function followUtp(connections: PeerConnections, ip: IpPacket, datagram: Buffer, packets: number): void {
  const packet = readUtpPacket(datagram);
  if (packet?.type !== DATA && packet?.type !== FIN) return;
  const { type, connection: id, sequence, payload } = packet;
  const [endpoints, side] = identify(ip);
  const keyOf = (sender: number, number: number): string => endpoints + String.fromCharCode(sender, number);
  // Two endpoints may have several connections. The numbers of one connection's directions differ by one.
  const connection =
    connections.find(keyOf(side, id)) ??
    connections.find(keyOf(1 - side, id + 1)) ??
    connections.find(keyOf(1 - side, id - 1)) ??
    connections.open(keyOf(side, id));
  connection.packets += packets;
  connection.hasData ||= payload.length > 0;
  const flow = connections.flowOf(connection, side);
  if (!flow.wantsBytes) return;
  if (type === FIN) flow.finishAt(sequence);
  if (type === DATA || payload.length > 0) flow.add(sequence, payload);
  if (ip.isShort) flow.abandon();
  connections.weigh(flow);
}
