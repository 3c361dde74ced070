import { hexDigitAt } from '../base/hex.js';

/** Room for a value's length, or for any number. */
const SPARE_BYTES = 8;

/** Writes ClickHouse's RowBinary, for the tables that take millions of rows. Both sides spend half of what JSON costs. */
export class RowBinary {
  private bytes: Buffer;
  private length = 0;

  constructor(expectedBytes: number) {
    this.bytes = Buffer.allocUnsafe(expectedBytes);
  }

  string(value: string): this {
    if (typeof value !== 'string' || value.length > 0x7f) return this.anyString(value);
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

  /** A `String` of the bytes that `hex` spells. */
  hexString(hex: string): this {
    return this.count(hex.length >> 1).fixedHex(hex, hex.length >> 1);
  }

  /** A `FixedString` of the `size` bytes that `hex` spells in lower case. */
  fixedHex(hex: string, size: number): this {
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

  /** An `Array(FixedString(4))`, from numbers whose highest byte comes first. */
  fixed4s(values: readonly number[]): this {
    const bytes = this.count(values.length).reserve(4 * values.length);
    for (const value of values) this.length = bytes.writeUInt32BE(whole(value), this.length);
    return this;
  }

  /** The length that comes before an array's items or a string's bytes. */
  count(size: number): this {
    const bytes = this.reserve(0);
    for (; size > 0x7f; size >>>= 7) bytes[this.length++] = size | 0x80;
    bytes[this.length++] = size;
    return this;
  }

  uint8(value: number): this {
    this.length = this.reserve(0).writeUInt8(whole(value), this.length);
    return this;
  }

  uint16(value: number): this {
    this.length = this.reserve(0).writeUInt16LE(whole(value), this.length);
    return this;
  }

  uint32(value: number): this {
    this.length = this.reserve(0).writeUInt32LE(whole(value), this.length);
    return this;
  }

  /** Also a `DateTime64`, in its own ticks. */
  uint64(value: number): this {
    const high = Math.floor(value / 2 ** 32);
    return this.uint32(value - high * 2 ** 32).uint32(high);
  }

  /** A `Map(String, String)`. */
  textMap(entries: readonly (readonly [string, string])[]): this {
    this.count(entries.length);
    for (const [key, value] of entries) this.string(key).string(value);
    return this;
  }

  toBuffer(): Buffer {
    return this.bytes.subarray(0, this.length);
  }

  private anyString(value: string): this {
    const size = Buffer.byteLength(value);
    const bytes = this.count(size).reserve(size);
    this.length += bytes.write(value, this.length);
    return this;
  }

  private reserve(more: number): Buffer {
    const needed = this.length + more + SPARE_BYTES;
    if (needed > this.bytes.length) this.bytes = Buffer.concat([this.toBuffer()], needed * 2);
    return this.bytes;
  }
}

function whole(value: number): number {
  if (value >>> 0 !== value) throw new RangeError(`${value} is not a whole number that fits`);
  return value;
}
