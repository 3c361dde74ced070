import { uint16 } from './frame.js';

export function ipv4Text(bytes: Buffer, at: number): string {
  return `${bytes[at]}.${bytes[at + 1]}.${bytes[at + 2]}.${bytes[at + 3]}`;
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
