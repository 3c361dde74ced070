import { Bytes, misfit } from './bytes.js';

/**
 * One column in ClickHouse's Native format. Rows are set in order, and setting one again forgets it and all after it.
 * So a row that one column refuses leaves no trace in the others, and a column can be used again from its start.
 */
export interface Column {
  readonly type: string;
  bytesOf(rows: number): Uint8Array[];
}

const ARRAYS = { UInt8: Uint8Array, UInt16: Uint16Array, UInt32: Uint32Array };

export class Numbers implements Column {
  /** Of one width whatever the type, so that the code which fills it is compiled for that one. */
  private values = new Uint32Array(16);
  private readonly most: number;

  constructor(readonly type: keyof typeof ARRAYS) {
    this.most = 256 ** ARRAYS[type].BYTES_PER_ELEMENT - 1;
  }

  set(row: number, value: number): void {
    if (value >>> 0 !== value || value > this.most) throw misfit(value);
    if (row === this.values.length) this.grow();
    this.values[row] = value;
  }

  get(row: number): number {
    return row < 0 ? 0 : (this.values[row] as number);
  }

  bytesOf(rows: number): Uint8Array[] {
    const values = this.values.subarray(0, rows);
    const { buffer, byteLength } = this.type === 'UInt32' ? values : new ARRAYS[this.type](values);
    return [new Uint8Array(buffer, 0, byteLength)];
  }

  private grow(): void {
    const longer = new Uint32Array(2 * this.values.length);
    longer.set(this.values);
    this.values = longer;
  }
}

/** 64 bits each, such as microseconds. */
export class LargeNumbers implements Column {
  private readonly halves = new Numbers('UInt32');

  constructor(readonly type: string) {}

  set(row: number, value: number): void {
    if (!Number.isSafeInteger(value) || value < 0) throw misfit(value);
    this.halves.set(2 * row, value >>> 0);
    this.halves.set(2 * row + 1, Math.floor(value / 2 ** 32));
  }

  get(row: number): number {
    return this.halves.get(2 * row) + this.halves.get(2 * row + 1) * 2 ** 32;
  }

  bytesOf(rows: number): Uint8Array[] {
    return this.halves.bytesOf(2 * rows);
  }
}

export const microseconds = (): LargeNumbers => new LargeNumbers("DateTime64(6, 'UTC')");

export class Texts implements Column {
  readonly type = 'String';
  private readonly bytes = new Bytes();
  private readonly ends = new Numbers('UInt32');

  set(row: number, value: string): void {
    const { bytes, ends } = this;
    bytes.length = ends.get(row - 1);
    ends.set(row, bytes.string(value).length);
  }

  get(row: number): string {
    return this.bytes.counted(this.ends.get(row - 1), this.ends.get(row)).toString();
  }

  bytesOf(rows: number): Uint8Array[] {
    return [this.bytes.buffer.subarray(0, this.ends.get(rows - 1))];
  }
}

const DICTIONARY_VERSION = 1;
/** The indexes have 32 bits, and the block brings its own dictionary. */
const DICTIONARY_FLAGS = 2 | (1 << 9) | (1 << 10);

/** Texts of which there are few different ones. Each is sent once, and a row has its index. */
export class Labels<Label extends string = string> implements Column {
  readonly type = 'LowCardinality(String)';
  private readonly labels: Label[] = [];
  private readonly indexOf = new Map<Label, number>();
  private readonly dictionary = new Bytes();
  private readonly indexes = new Numbers('UInt32');

  set(row: number, label: Label): void {
    if (row === 0) {
      this.indexOf.clear();
      this.labels.length = this.dictionary.length = 0;
    }
    let index = this.indexOf.get(label);
    if (index === undefined) {
      this.dictionary.string(label);
      this.indexOf.set(label, (index = this.labels.push(label) - 1));
    }
    this.indexes.set(row, index);
  }

  get(row: number): Label {
    return this.labels[this.indexes.get(row)] as Label;
  }

  bytesOf(rows: number): Uint8Array[] {
    const head = new Bytes().uint64(DICTIONARY_VERSION).uint64(DICTIONARY_FLAGS).uint64(this.labels.length);
    const count = new Bytes().uint64(rows);
    return [head.toBuffer(), this.dictionary.toBuffer(), count.toBuffer(), ...this.indexes.bytesOf(rows)];
  }
}

/** Lists of 32-bit numbers, each stored as four bytes with the highest first. */
export class WordLists implements Column {
  readonly type = 'Array(FixedString(4))';
  private readonly bytes = new Bytes();
  private readonly ends = new LargeNumbers('UInt64');

  set(row: number, words: readonly number[]): void {
    const start = this.ends.get(row - 1);
    this.bytes.length = 4 * start;
    this.bytes.words(words);
    this.ends.set(row, start + words.length);
  }

  get(row: number): number[] {
    const start = this.ends.get(row - 1);
    return Array.from({ length: this.ends.get(row) - start }, (_, at) =>
      this.bytes.buffer.readUInt32BE(4 * (start + at)),
    );
  }

  bytesOf(rows: number): Uint8Array[] {
    return [...this.ends.bytesOf(rows), this.bytes.buffer.subarray(0, 4 * this.ends.get(rows - 1))];
  }
}

export class TextMaps implements Column {
  readonly type = 'Map(String, String)';
  private readonly keys = new Texts();
  private readonly values = new Texts();
  private readonly ends = new LargeNumbers('UInt64');

  set(row: number, entries: readonly (readonly [string, string])[]): void {
    let at = this.ends.get(row - 1);
    for (const [key, value] of entries) {
      this.keys.set(at, key);
      this.values.set(at++, value);
    }
    this.ends.set(row, at);
  }

  bytesOf(rows: number): Uint8Array[] {
    const entries = this.ends.get(rows - 1);
    return [...this.ends.bytesOf(rows), ...this.keys.bytesOf(entries), ...this.values.bytesOf(entries)];
  }
}
