import ipaddr from 'ipaddr.js';
import type { Endpoint } from '../endpoint.js';
import { BLOCK, BYTE_ORDER_MAGIC, DIRECTION_FLAGS, OPTION, padded } from './pcapng-format.js';

const RAW_IP = 101;
const UDP = 17;
const HOP_LIMIT = 64;

export function sectionBlock(application: string): Buffer {
  const [version, unknownLength] = [words(1), Buffer.alloc(8, 0xff)];
  const options = optionList([OPTION.application, application]);
  return block(BLOCK.section, words(BYTE_ORDER_MAGIC), version, unknownLength, ...options);
}

/** An interface of raw IP packets, with no snap length and times in microseconds. */
export function interfaceBlock(name: string, description: string): Buffer {
  const options = optionList([OPTION.interfaceName, name], [OPTION.interfaceDescription, description]);
  return block(BLOCK.interface, words(RAW_IP, 0), ...options);
}

export function packetBlock(
  interfaceId: number,
  time: number,
  direction: keyof typeof DIRECTION_FLAGS,
  packet: Buffer,
  comments: readonly string[],
): Buffer {
  const flags: Option = [OPTION.packetFlags, words(DIRECTION_FLAGS[direction])];
  const options = optionList(flags, ...comments.map((comment): Option => [OPTION.comment, comment]));
  return block(BLOCK.packet, words(interfaceId, ...halves(time), packet.length, packet.length), packet, ...options);
}

export function attachmentBlock(time: number, tag: number, content: Buffer): Buffer {
  return block(BLOCK.attachment, words(...halves(time), tag, content.length), content);
}

/** The IP packet that carried a datagram. A socket hands over only the payload, so the headers are rebuilt. */
export function udpPacket(from: Endpoint, to: Endpoint, datagram: Buffer): Buffer {
  const addresses = Buffer.from([from, to].flatMap(({ address }) => ipaddr.parse(address).toByteArray()));
  const isV4 = addresses.length === 8;
  const udpAt = isV4 ? 20 : 40;
  const udpLength = 8 + datagram.length;
  const packet = Buffer.allocUnsafe(udpAt + udpLength).fill(0, 0, udpAt + 8);
  addresses.copy(packet, udpAt - addresses.length);
  if (isV4) {
    packet.set([0x45, 0, packet.length >> 8, packet.length, 0, 0, 0, 0, HOP_LIMIT, UDP]);
    packet.writeUInt16BE(checksum(packet.subarray(0, udpAt), 0), 10);
  } else packet.set([0x60, 0, 0, 0, udpLength >> 8, udpLength, UDP, HOP_LIMIT]);
  packet.writeUInt16BE(from.port, udpAt);
  packet.writeUInt16BE(to.port, udpAt + 2);
  packet.writeUInt16BE(udpLength, udpAt + 4);
  datagram.copy(packet, udpAt + 8);
  // Both versions end their header with the addresses, which the UDP checksum covers too.
  packet.writeUInt16BE(checksum(packet.subarray(udpAt - addresses.length), UDP + udpLength) || 0xffff, udpAt + 6);
  return packet;
}

function checksum(bytes: Buffer, sum: number): number {
  for (let i = 0; i < bytes.length; i += 2) sum += ((bytes[i] ?? 0) << 8) | (bytes[i + 1] ?? 0);
  while (sum > 0xffff) sum = (sum & 0xffff) + (sum >>> 16);
  return ~sum & 0xffff;
}

type Option = [code: number, value: Buffer | string];

function optionList(...options: Option[]): Buffer[] {
  const encoded = options.flatMap(([code, value]) => {
    const bytes = typeof value === 'string' ? Buffer.from(value) : value;
    return [words(code + bytes.length * 2 ** 16), bytes];
  });
  return [...encoded, words(OPTION.end)];
}

/** Each part is padded to a multiple of four bytes. */
function block(type: number, ...parts: Buffer[]): Buffer {
  const length = parts.reduce((sum, part) => sum + padded(part.length), 12);
  const bytes = Buffer.allocUnsafe(length).fill(0);
  bytes.writeUInt32LE(type, 0);
  let at = bytes.writeUInt32LE(length, 4);
  for (const part of parts) {
    bytes.set(part, at);
    at += padded(part.length);
  }
  bytes.writeUInt32LE(length, at);
  return bytes;
}

function words(...values: number[]): Buffer {
  const bytes = Buffer.allocUnsafe(values.length * 4);
  values.forEach((value, index) => bytes.writeUInt32LE(value, index * 4));
  return bytes;
}

function halves(time: number): [high: number, low: number] {
  return [Math.floor(time / 2 ** 32), time % 2 ** 32];
}
