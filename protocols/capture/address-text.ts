import { uint16 } from './frame.js';

/** An answer follows its query closely, and looking up the very same string again is much faster than an equal one. */
const RECENT_BITS = 8;
const SLOTS = 2 ** RECENT_BITS;
const recent4 = { words: new Int32Array(SLOTS), texts: new Array<string>(SLOTS).fill('0.0.0.0') };
const recent6 = { words: new Int32Array(4 * SLOTS), texts: new Array<string>(SLOTS).fill('::') };

const wordAt = (bytes: Buffer, at: number): number => (uint16(bytes, at) << 16) | uint16(bytes, at + 2);

/** Fibonacci hashing. */
const slotOf = (word: number): number => Math.imul(word, 0x9e3779b1) >>> (32 - RECENT_BITS);

/** Of the address of `length` bytes at `at`. */
export const addressText = (bytes: Buffer, at: number, length: number): string =>
  length === 4 ? ipv4Text(bytes, at) : ipv6Text(bytes, at);

export function ipv4Text(bytes: Buffer, at: number): string {
  const address = wordAt(bytes, at);
  const slot = slotOf(address);
  if (recent4.words[slot] !== address) {
    recent4.words[slot] = address;
    recent4.texts[slot] = `${bytes[at]}.${bytes[at + 1]}.${bytes[at + 2]}.${bytes[at + 3]}`;
  }
  return recent4.texts[slot] as string;
}

export function ipv6Text(bytes: Buffer, at: number): string {
  const slot = slotOf(wordAt(bytes, at + 4) ^ wordAt(bytes, at + 12));
  let isKnown = true;
  for (let index = 0; index < 4; index++) {
    const word = wordAt(bytes, at + 4 * index);
    isKnown &&= recent6.words[4 * slot + index] === word;
    recent6.words[4 * slot + index] = word;
  }
  if (!isKnown) recent6.texts[slot] = formatIpv6(bytes, at);
  return recent6.texts[slot] as string;
}

/** As Node's sockets print it. `SocketAddress` gives the same text, but takes longer than the rest of a packet. */
function formatIpv6(bytes: Buffer, at: number): string {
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
