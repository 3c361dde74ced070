export const [DATA, FIN, STATE, RESET, SYN] = [0, 1, 2, 3, 4];
const VERSION = 1;
const HEADER_BYTES = 20;
const SELECTIVE_ACK = 1;

/** A uTP packet (BEP 29). Times are microseconds, and wrap around like the sequence numbers. */
export interface UtpPacket {
  type: number;
  connection: number;
  sentAt: number;
  /** The delay of the last packet in the other direction, by which its sender paces itself. */
  delay: number;
  window: number;
  sequence: number;
  acknowledged: number;
  payload: Buffer;
}

/** Undefined for anything else. Extensions are skipped. */
export function readUtpPacket(bytes: Buffer): UtpPacket | undefined {
  if (bytes.length < HEADER_BYTES) return undefined;
  const type = bytes.readUInt8(0) >> 4;
  if ((bytes.readUInt8(0) & 0xf) !== VERSION || type > SYN) return undefined;
  let at = HEADER_BYTES;
  for (let extension = bytes[1]; extension; at += 2 + (bytes[at + 1] ?? 0)) extension = bytes[at];
  if (at > bytes.length) return undefined;
  return {
    type,
    connection: bytes.readUInt16BE(2),
    sentAt: bytes.readUInt32BE(4),
    delay: bytes.readUInt32BE(8),
    window: bytes.readUInt32BE(12),
    sequence: bytes.readUInt16BE(16),
    acknowledged: bytes.readUInt16BE(18),
    payload: bytes.subarray(at),
  };
}

/** In `selectiveAck`, bit n stands for the packet `acknowledged + 2 + n`. */
export function encodeUtpPacket(packet: UtpPacket, selectiveAck?: Buffer): Buffer {
  const payloadAt = HEADER_BYTES + (selectiveAck ? 2 + selectiveAck.length : 0);
  const bytes = Buffer.allocUnsafe(payloadAt + packet.payload.length);
  bytes[0] = (packet.type << 4) | VERSION;
  bytes[1] = selectiveAck ? SELECTIVE_ACK : 0;
  bytes.writeUInt16BE(packet.connection, 2);
  bytes.writeUInt32BE(packet.sentAt, 4);
  bytes.writeUInt32BE(packet.delay, 8);
  bytes.writeUInt32BE(packet.window, 12);
  bytes.writeUInt16BE(packet.sequence, 16);
  bytes.writeUInt16BE(packet.acknowledged, 18);
  if (selectiveAck) bytes.set([0, selectiveAck.length, ...selectiveAck], HEADER_BYTES);
  bytes.set(packet.payload, payloadAt);
  return bytes;
}
