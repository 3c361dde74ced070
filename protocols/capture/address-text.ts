import { uint16 } from './frame.js';

/** An answer follows its query closely, and looking up the very same string again is much faster than an equal one. */
const RECENT_BITS = 8;
const recent = {
  addresses: new Int32Array(2 ** RECENT_BITS),
  texts: new Array<string>(2 ** RECENT_BITS).fill('0.0.0.0'),
};

export function ipv4Text(bytes: Buffer, at: number): string {
  const address = (uint16(bytes, at) << 16) | uint16(bytes, at + 2);
  const slot = Math.imul(address, 0x9e3779b1) >>> (32 - RECENT_BITS);
  if (recent.addresses[slot] !== address) {
    recent.addresses[slot] = address;
    recent.texts[slot] = `${bytes[at]}.${bytes[at + 1]}.${bytes[at + 2]}.${bytes[at + 3]}`;
  }
  return recent.texts[slot] as string;
}

/** As Node's sockets print it. `SocketAddress` gives the same text, but takes longer than the rest of a packet. */
export function ipv6Text(bytes: Buffer, at: number): string {
  const groups: string[] = [];
  let zeros = { start: 0, length: 1 };
  for (let index = 0, run = 0; index < 8; index++) {
    const group = uint16(bytes, at + index * 2);
    groups.push(group.toString(16));
    run = group === 0 ? run + 1 : 0;
    if (run > zeros.length) zeros = { start: index + 1 - run, length: run };
  }
  const { start, length } = zeros;
  if (length === 1) return groups.join(':');
  if (start === 0 && length === 6) return `::${ipv4Text(bytes, at + 12)}`;
  if (start === 0 && length === 5 && groups[5] === 'ffff') return `::ffff:${ipv4Text(bytes, at + 12)}`;
  return `${groups.slice(0, start).join(':')}::${groups.slice(start + length).join(':')}`;
}
