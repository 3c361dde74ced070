import { familyOf, writeAddress } from '../endpoint.js';
import { HASH_BYTES } from '../krpc.js';
import { compareDistance } from './node-id.js';

const MASKS = { 4: [0x03, 0x0f, 0x3f, 0xff], 6: [0x01, 0x03, 0x07, 0x0f, 0x1f, 0x3f, 0x7f, 0xff] };
/** BEP 42 ties an ID's first 21 bits to the address and to its last 3 bits, so an address has a choice of 8 prefixes. */
const [PREFIX_MASK, PREFIXES] = [~0x7ff, 8];
const LAST = HASH_BYTES - 1;

export function isSecureId(id: Buffer, address: string): boolean {
  return (id.readInt32BE(0) & PREFIX_MASK) === prefixFor(address, id.readUInt8(LAST) % PREFIXES);
}

/** Moves as many IDs as the address allows to valid prefixes, each to the nearest. Valid ones and the rest stay. */
export function secureIds(ids: readonly Buffer[], address: string): Buffer[] {
  const secured = [...ids];
  const taken = ids.filter((id) => isSecureId(id, address)).map((id) => id.readUInt8(LAST) % PREFIXES);
  const moves = ids.flatMap((id, index) =>
    Array.from({ length: PREFIXES }, (_, choice) => {
      const moved = movedTo(choice, id, address);
      return { index, choice, moved, distance: Buffer.from(moved.map((byte, at) => byte ^ id.readUInt8(at))) };
    }),
  );
  const origin = Buffer.alloc(HASH_BYTES);
  for (const { index, choice, moved } of moves.sort((a, b) => compareDistance(origin, a.distance, b.distance))) {
    if (taken.includes(choice) || isSecureId(secured[index] ?? moved, address)) continue;
    taken.push(choice);
    secured[index] = moved;
  }
  return secured;
}

function movedTo(choice: number, id: Buffer, address: string): Buffer {
  const moved = Buffer.from(id);
  moved.writeInt32BE(prefixFor(address, choice) | (id.readInt32BE(0) & ~PREFIX_MASK));
  moved[LAST] = (id.readUInt8(LAST) & ~(PREFIXES - 1)) | choice;
  return moved;
}

function prefixFor(address: string, choice: number): number {
  const bytes = Buffer.alloc(16);
  writeAddress(bytes, 0, address);
  const masked = MASKS[familyOf(address)].map(
    (mask, at) => (bytes.readUInt8(at) & mask) | (at === 0 ? choice << 5 : 0),
  );
  return crc32c(masked) & PREFIX_MASK;
}

function crc32c(bytes: number[]): number {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0x82f63b78 : 0);
  }
  return ~crc;
}
