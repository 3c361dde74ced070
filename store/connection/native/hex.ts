import { RejectedError } from '../../../base/errors.js';
import { Bytes } from './bytes.js';
import { Numbers, type Column } from './columns.js';

/** A call into Node costs more than the digits of one value, so this many are decoded together. */
const ROWS_AT_ONCE = 256;
/** ClickHouse's one-byte lengths, in hex. */
const LENGTHS = Array.from({ length: 128 }, (_, length) => length.toString(16).padStart(2, '0'));

/** Values that are given in hex and stored as bytes. A wrong length is refused at once, a wrong digit only by `bytesOf`. */
export class Hex implements Column {
  readonly type: string;
  private readonly bytes = new Bytes();
  private readonly ends = new Numbers('UInt32');
  /** What follows `bytes`, still in hex. After a wrong digit, all later rows stay here. */
  private undecoded = '';
  private decodedRows = 0;

  /** Without a `size`, a value has up to 127 bytes. */
  constructor(private readonly size?: number) {
    this.type = size ? `FixedString(${size})` : 'String';
  }

  set(row: number, hex: string): void {
    const prefix = typeof hex === 'string' ? this.prefixFor(hex.length / 2) : undefined;
    if (prefix === undefined) throw new RangeError(`"${hex}" is not hex of the right length`);
    this.forgetFrom(row);
    if (row === this.decodedRows + ROWS_AT_ONCE) this.decode(row);
    this.undecoded += prefix + hex;
    this.ends.set(row, this.bytes.length + this.undecoded.length / 2);
  }

  get(row: number): string {
    const { bytes, ends } = this;
    const [start, end] = [ends.get(row - 1) + (this.size ? 0 : 1), ends.get(row)];
    if (row < this.decodedRows) return bytes.buffer.toString('hex', start, end);
    return this.undecoded.slice(2 * (start - bytes.length), 2 * (end - bytes.length));
  }

  bytesOf(rows: number): Uint8Array[] {
    this.forgetFrom(rows);
    if (this.decode(rows)) return [this.bytes.toBuffer()];
    const values = Array.from({ length: rows }, (_, row) => this.get(row));
    throw new RejectedError(`"${values.find((value) => !new Bytes().tryHex(value))}" can't be stored: it is not hex`);
  }

  private prefixFor(size: number): string | undefined {
    if (this.size === undefined) return LENGTHS[size];
    return size === this.size ? '' : undefined;
  }

  private forgetFrom(row: number): void {
    const start = this.ends.get(row - 1);
    if (row < this.decodedRows) [this.decodedRows, this.bytes.length] = [row, start];
    const digits = 2 * (start - this.bytes.length);
    if (digits < this.undecoded.length) this.undecoded = this.undecoded.slice(0, digits);
  }

  private decode(rows: number): boolean {
    if (!this.bytes.tryHex(this.undecoded)) return false;
    this.undecoded = '';
    this.decodedRows = rows;
    return true;
  }
}
