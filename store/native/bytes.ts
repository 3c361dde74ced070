import { hexDigitAt } from '../../base/hex.js';

/** Room for a value's length, or for any number. */
const SPARE_BYTES = 8;

/** Bytes that grow at their end, in the encodings of ClickHouse's binary formats. */
export class Bytes {
  /** Setting it lower takes back what was written since. */
  length = 0;
  buffer: Buffer = Buffer.allocUnsafe(256);

  string(value: string): this {
    if (typeof value !== 'string') throw new TypeError(`${String(value)} is not text`);
    if (value.length > 0x7f) return this.anyString(value);
    // For short ASCII, this loop is faster than a call into Buffer's native code.
    const bytes = this.reserve(value.length);
    let at = this.length;
    bytes[at++] = value.length;
    for (let i = 0; i < value.length; i++) {
      const code = value.charCodeAt(i);
      if (code > 0x7f) return this.anyString(value);
      bytes[at++] = code;
    }
    this.length = at;
    return this;
  }

  /** The `size` bytes that `hex` spells in lower case. */
  hex(hex: string, size: number): this {
    if (hex.length !== 2 * size) throw new RangeError(`"${hex}" is not ${2 * size} hex digits`);
    const bytes = this.reserve(size);
    let at = this.length;
    for (let i = 0; i < hex.length; i += 2) {
      const byte = (hexDigitAt(hex, i) << 4) | hexDigitAt(hex, i + 1);
      if (byte < 0) throw new RangeError(`"${hex}" is not lower-case hex`);
      bytes[at++] = byte;
    }
    this.length = at;
    return this;
  }

  /** Four bytes for each number, the highest first. */
  words(values: readonly number[]): this {
    const bytes = this.reserve(4 * values.length);
    let at = this.length;
    for (let i = 0; i < values.length; i++) {
      const value = values[i] as number;
      if (value >>> 0 !== value) throw misfit(value);
      for (let shift = 24; shift >= 0; shift -= 8) bytes[at++] = value >>> shift;
    }
    this.length = at;
    return this;
  }

  /** A length, in as few bytes as it needs. */
  count(size: number): this {
    const bytes = this.reserve(0);
    for (; size > 0x7f; size >>>= 7) bytes[this.length++] = size | 0x80;
    bytes[this.length++] = size;
    return this;
  }

  uint64(value: number): this {
    this.length = this.reserve(0).writeBigUInt64LE(BigInt(value), this.length);
    return this;
  }

  /** What follows the length that `count` wrote at `start`. */
  counted(start: number, end: number): Buffer {
    while ((this.buffer[start++] ?? 0) > 0x7f);
    return this.buffer.subarray(start, end);
  }

  toBuffer(): Buffer {
    return this.buffer.subarray(0, this.length);
  }

  private anyString(value: string): this {
    const size = Buffer.byteLength(value);
    const bytes = this.count(size).reserve(size);
    this.length += bytes.write(value, this.length);
    return this;
  }

  private reserve(more: number): Buffer {
    const needed = this.length + more + SPARE_BYTES;
    if (needed > this.buffer.length) this.buffer = Buffer.concat([this.toBuffer()], needed * 2);
    return this.buffer;
  }
}

export const misfit = (value: unknown): RangeError =>
  new RangeError(`${String(value)} is not a whole number that fits`);
