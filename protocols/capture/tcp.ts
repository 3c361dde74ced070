import { uint32, uint8 } from './frame.js';
import type { IpPacket } from './ip.js';
import { identify, type PeerConnections } from './peer-connections.js';

const [FIN, SYN, RST] = [1, 2, 4];

/** Gives a segment that counts as `packets` to its connection. False if its header is broken. */
export function followTcp(connections: PeerConnections, ip: IpPacket, packets: number): boolean {
  const { bytes, start, end } = ip;
  const payloadAt = start + (uint8(bytes, start + 12) >> 4) * 4;
  if (payloadAt < start + 20 || payloadAt > end) return false;
  const flags = uint8(bytes, start + 13);
  // A SYN takes up one sequence number.
  const sequence = (uint32(bytes, start + 4) + (flags & SYN ? 1 : 0)) >>> 0;
  const [key, side] = identify(ip);
  const known = connections.find(key);
  const portsAreReused = flags & SYN && (known?.flows[side]?.first ?? sequence) !== sequence;
  const connection = known && !portsAreReused ? known : connections.open(key);
  connection.packets += packets;
  const hasData = payloadAt < end && !(flags & RST);
  if (!hasData && !(flags & (SYN | FIN)) && !ip.isShort) return true;

  const flow = connections.flowOf(connection, side);
  connection.hasData ||= hasData;
  if (!flow.wantsBytes) return true;
  if (flags & SYN) flow.start(sequence);
  if (hasData) flow.add(sequence, bytes.subarray(payloadAt, end));
  if (flags & FIN) flow.finishAt(sequence + end - payloadAt);
  if (ip.isShort) flow.abandon();
  connections.weigh(flow);
  return true;
}
