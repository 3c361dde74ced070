// Builds packets and capture files without any of Weir's code. Plain JavaScript, since the benchmarks use it too.
import { createHash } from 'node:crypto';
import bencode from 'bencode';
import ipaddr from 'ipaddr.js';

export const join = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
export const u16 = (value) => Buffer.from([value >> 8, value]);
export const u32 = (value) => Buffer.from([value >>> 24, value >> 16, value >> 8, value]);
export const encode = (value) => Buffer.from(bencode.encode(value));
const zeros = (length) => Buffer.alloc(length);

export const [TCP, UDP] = [6, 17];
export const [FIN, SYN, RST, ACK] = [1, 2, 4, 16];

/** `fragment` is `{ id, offset, more }`. `extensions` are IPv6 header types. Checksums stay zero, as with offload. */
export function ip(from, to, protocol, payload, { fragment, extensions = [] } = {}) {
  const addresses = [from, to].map(({ address }) => ipaddr.parse(address).toByteArray());
  const { id = 0, offset = 0, more = false } = fragment ?? {};
  if (addresses[0].length === 4) {
    const flags = u16((more ? 0x2000 : 0) | (offset / 8));
    return join([0x45, 0], u16(20 + payload.length), u16(id), flags, [64, protocol, 0, 0], ...addresses, payload);
  }
  const types = [...extensions, ...(fragment ? [44] : []), protocol];
  const headers = types.slice(0, -1).map((type, index) => {
    const next = types[index + 1];
    if (type === 44) return join([next, 0], u16(offset | more), u32(id));
    return type === 51
      ? join([next, 4], zeros(22))
      : join([next, 1, type === 43 ? 253 : 1, type === 43 ? 0 : 12], zeros(12));
  });
  const body = join(...headers, payload);
  return join([0x60, 0, 0, 0], u16(body.length), [types[0], 64], ...addresses, body);
}

const udpSegment = (from, to, payload) => join(u16(from.port), u16(to.port), u16(8 + payload.length), [0, 0], payload);

export const udp = (from, to, payload, options) => ip(from, to, UDP, udpSegment(from, to, payload), options);

export function udpFragments(from, to, payload, size, id = 1) {
  const whole = udpSegment(from, to, payload);
  return cut(whole, size).map(({ offset, bytes }) =>
    ip(from, to, UDP, bytes, { fragment: { id, offset, more: offset + bytes.length < whole.length } }),
  );
}

export function tcp(from, to, sequence, flags, payload = []) {
  const header = join(u16(from.port), u16(to.port), u32(sequence), u32(0), [0x50, flags], u16(65535), u32(0));
  return ip(from, to, TCP, join(header, payload));
}

/** One direction of a connection: its SYN, `bytes` in segments, and its FIN. */
export function tcpFlow(from, to, bytes, { size = 1400, initial = 1000 } = {}) {
  return [
    tcp(from, to, initial, SYN),
    ...cut(bytes, size).map((part) => tcp(from, to, initial + 1 + part.offset, ACK, part.bytes)),
    tcp(from, to, initial + 1 + bytes.length, FIN | ACK),
  ];
}

export function cut(bytes, size) {
  const offsets = Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) => index * size);
  return offsets.map((offset) => ({ offset, bytes: bytes.subarray(offset, offset + size) }));
}

export const query = (q, a, t = 'aa', v = 'LT\x02\x00') => encode({ t, y: 'q', q, v, a: { id: zeros(20), ...a } });
export const reply = (r, t = 'aa', v = 'LT\x02\x00') => encode({ t, y: 'r', v, r: { id: zeros(20), ...r } });

export function metadata(name, files = 1) {
  const list = Array.from({ length: files }, (_, index) => ({ length: index + 1, path: [`file number ${index}.bin`] }));
  const info = encode({ name, files: list, 'piece length': 2 ** 40, pieces: zeros(20) });
  return { name, info, infohash: createHash('sha1').update(info).digest('hex') };
}

/** What a peer sends when it is asked for `pieces` of the metadata, by default all, under the number `id`. */
export function seedBytes({ info, infohash }, pieces, id = 3) {
  const extended = (id, ...parts) => join(u32(2 + join(...parts).length), [20, id], ...parts);
  const data = cut(info, 16384).map(({ bytes }, piece) =>
    extended(id, encode({ msg_type: 1, piece, total_size: info.length }), bytes),
  );
  return join(
    '\x13BitTorrent protocol',
    [0, 0, 0, 0, 0, 0x10, 0, 0],
    Buffer.from(infohash, 'hex'),
    zeros(20),
    extended(0, encode({ m: { ut_metadata: 2 }, metadata_size: info.length })),
    extended(id + 1, encode({ added: 'peers.' })),
    ...(pieces?.map((piece) => data[piece]) ?? data),
  );
}

const isV4 = (packet) => packet[0] >> 4 === 4;
const etherType = (packet) => u16(isV4(packet) ? 0x0800 : 0x86dd);
const ethernet = (...tags) => ({
  type: 1,
  wrap: (packet) => join(zeros(12), ...tags.map((tag) => join(u16(tag), u16(7))), etherType(packet), packet),
});
const loopback = (type, inet6, order) => ({
  type,
  wrap: (packet) => join(order(u32(isV4(packet) ? 2 : inet6)), packet),
});
const [bigEnd, littleEnd] = [(bytes) => bytes, (bytes) => bytes.reverse()];

export const LINKS = {
  Ethernet: ethernet(),
  'Ethernet with a trailer': { type: 1, wrap: (packet) => join(ethernet().wrap(packet), 'sums') },
  VLAN: ethernet(0x8100),
  QinQ: ethernet(0x88a8, 0x8100),
  'old QinQ': ethernet(0x9100, 0x8100),
  PPPoE: {
    type: 1,
    wrap: (packet) =>
      join(zeros(12), u16(0x8864), [0x11, 0, 0, 1], u16(packet.length + 2), u16(isV4(packet) ? 0x21 : 0x57), packet),
  },
  'Linux cooked v1': { type: 113, wrap: (packet) => join([0, 4, 0, 1, 0, 6], zeros(8), etherType(packet), packet) },
  'Linux cooked v2': {
    type: 276,
    wrap: (packet) => join(etherType(packet), [0, 0], u32(1), [0, 1, 0, 6], zeros(8), packet),
  },
  'raw IP': { type: 101, wrap: (packet) => packet },
  'macOS loopback': loopback(0, 30, littleEnd),
  'big-endian FreeBSD loopback': loopback(0, 28, bigEnd),
  'OpenBSD loopback': loopback(108, 24, bigEnd),
};

/** 2026-03-01T12:00:00Z in microseconds. */
export const NOON = 1772366400e6;

/** Gives packets their times, a millisecond and a microsecond apart. */
export const timed = (packets, start = NOON) =>
  packets.map((packet, index) => ({ time: start + index * 1001, packet }));

export function pcapHeader({ link = LINKS.Ethernet, bigEndian = false, nanoseconds = false, snap = 262144 } = {}) {
  const order = bigEndian ? bigEnd : littleEnd;
  const fields = [u32(nanoseconds ? 0xa1b23c4d : 0xa1b2c3d4), u16(2), u16(4), zeros(8), u32(snap), u32(link.type)];
  return join(...fields.map(order));
}

export function pcapRecord({ time, packet }, options = {}) {
  const { link = LINKS.Ethernet, bigEndian = false, nanoseconds = false, snap = 262144 } = options;
  const frame = link.wrap(packet);
  const kept = frame.subarray(0, snap);
  const fraction = nanoseconds ? (time % 1e6) * 1000 + 999 : time % 1e6;
  const fields = [Math.floor(time / 1e6), fraction, kept.length, frame.length].map(u32);
  return join(...fields.map(bigEndian ? bigEnd : littleEnd), kept);
}

export const pcap = (records, options) =>
  Buffer.concat([pcapHeader(options), ...records.map((record) => pcapRecord(record, options))]);

/** One section. Its `interfaces`, `{ link, resolution, offset }`, take the records in turn. */
export function pcapng(records, { interfaces = [{}], bigEndian = false, blockType = 6 } = {}) {
  const order = bigEndian ? bigEnd : littleEnd;
  const [half, word] = [(value) => order(u16(value)), (value) => order(u32(value))];
  const pad = (bytes) => join(bytes, zeros(-bytes.length & 3));
  const option = (code, value) => join(half(code), half(value.length), pad(value));
  const block = (type, ...parts) => {
    const body = pad(join(...parts));
    return join(word(type), word(body.length + 12), body, word(body.length + 12));
  };
  const described = interfaces.map(({ link = LINKS.Ethernet, resolution = 6, offset = 0 }) => {
    const options = [option(9, [resolution]), option(14, order(join(u32(0), u32(offset)))), option(0, [])];
    return block(1, half(link.type), half(0), word(0), ...options);
  });
  const packets = records.map(({ time, packet }, index) => {
    const id = index % interfaces.length;
    const { link = LINKS.Ethernet, resolution = 6, offset = 0 } = interfaces[id];
    const perSecond = (resolution & 0x80 ? 2n : 10n) ** BigInt(resolution & 0x7f);
    const ticks = (BigInt(time - offset * 1e6) * perSecond + 999_999n) / 1_000_000n;
    const frame = link.wrap(packet);
    if (blockType === 3) return block(3, word(frame.length), frame);
    const fields = [Number(ticks >> 32n), Number(ticks & 0xffffffffn), frame.length, frame.length].map(word);
    const source = blockType === 2 ? join(half(id), half(0)) : word(id);
    return block(blockType, source, ...fields, pad(frame), option(1, Buffer.from('a note')), option(0, []));
  });
  const section = block(0x0a0d0d0a, word(0x1a2b3c4d), half(1), half(0), Buffer.alloc(8, 255));
  const names = block(4, word(0));
  return Buffer.concat([section, ...described, names, ...packets]);
}
