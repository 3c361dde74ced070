/** Enough for a value's length, or for any number. */
const SPARE_BYTES = 8;
/** A text of this many UTF-16 units has at most 127 bytes, so that its length takes one. */
const SHORT_TEXT = 42;

/** Bytes that grow at their end, in the encodings of ClickHouse's binary formats. */
export class Bytes {
  private length = 0;
  private buffer: Buffer = Buffer.allocUnsafe(256);

  string(value: string): this {
    if (typeof value !== 'string') throw new TypeError(`${String(value)} is not text`);
    if (value.length > SHORT_TEXT) return this.longString(value);
    const bytes = this.reserve(3 * SHORT_TEXT);
    const size = value ? bytes.write(value, this.length + 1) : 0;
    bytes[this.length] = size;
    this.length += 1 + size;
    return this;
  }

  /** Four bytes for each number, the highest first. */
  words(values: readonly number[]): this {
    const bytes = this.reserve(4 * values.length);
    let at = this.length;
    for (let i = 0; i < values.length; i++) {
      const value = values[i] as number;
      if (value >>> 0 !== value) throw misfit(value);
      bytes[at++] = value >>> 24;
      bytes[at++] = value >>> 16;
      bytes[at++] = value >>> 8;
      bytes[at++] = value;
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

  toBuffer(): Buffer {
    return this.buffer.subarray(0, this.length);
  }

  private longString(value: string): this {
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
