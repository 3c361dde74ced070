const [QUOTE, COMMA, POINT, ZERO, BACKSLASH] = [0x22, 0x2c, 0x2e, 0x30, 0x5c];
const [OPEN, CLOSE, NEWLINE] = [0x5b, 0x5d, 0x0a];
const NUMBER_BYTES = 32;

/**
 * Writes JSONCompactEachRow straight into bytes, for the table that takes millions of rows. `insertRows` makes an array
 * and several strings for each row, and collecting them costs more than ClickHouse's insert.
 */
export class JsonLines {
  private bytes: Buffer;
  private length = 0;

  constructor(expectedBytes: number) {
    this.bytes = Buffer.allocUnsafe(expectedBytes);
  }

  beginRow(): this {
    this.reserve(1)[this.length++] = OPEN;
    return this;
  }

  text(value: string): this {
    const bytes = this.reserve(value.length + 3);
    let at = this.length;
    bytes[at++] = QUOTE;
    for (let i = 0; i < value.length; i++) {
      const code = value.charCodeAt(i);
      if (code < 0x20 || code > 0x7e || code === QUOTE || code === BACKSLASH) return this.json(value);
      bytes[at++] = code;
    }
    bytes[at++] = QUOTE;
    return this.endValue(at);
  }

  integer(value: number): this {
    if (value >>> 0 !== value) return this.json(value);
    this.reserve(NUMBER_BYTES);
    return this.endValue(this.digits(this.length, value, 1));
  }

  /** As a `DateTime64(6)` column reads it exactly. */
  time(microseconds: number): this {
    const seconds = Math.floor(microseconds / 1e6);
    if (!Number.isSafeInteger(microseconds) || seconds < 0) return this.text(String(microseconds));
    const bytes = this.reserve(NUMBER_BYTES);
    bytes[this.length] = QUOTE;
    let at = this.digits(this.length + 1, seconds, 10);
    bytes[at++] = POINT;
    at = this.digits(at, microseconds - seconds * 1e6, 6);
    bytes[at++] = QUOTE;
    return this.endValue(at);
  }

  endRow(): void {
    const bytes = this.reserve(1);
    bytes[this.length - 1] = CLOSE;
    bytes[this.length++] = NEWLINE;
  }

  toBuffer(): Buffer {
    return this.bytes.subarray(0, this.length);
  }

  private json(value: unknown): this {
    const json = JSON.stringify(value);
    return this.endValue(this.length + this.reserve(json.length * 3 + 1).write(json, this.length));
  }

  private digits(at: number, value: number, atLeast: number): number {
    let count = atLeast;
    for (let limit = 10 ** atLeast; limit <= value; limit *= 10) count++;
    for (let place = at + count - 1; place >= at; place--) {
      const rest = Math.floor(value / 10);
      this.bytes[place] = ZERO + value - rest * 10;
      value = rest;
    }
    return at + count;
  }

  private endValue(at: number): this {
    this.bytes[at] = COMMA;
    this.length = at + 1;
    return this;
  }

  private reserve(more: number): Buffer {
    const needed = this.length + more;
    if (needed > this.bytes.length) this.bytes = Buffer.concat([this.toBuffer()], needed * 2);
    return this.bytes;
  }
}
