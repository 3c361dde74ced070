// Rows in ClickHouse's Native format, which it takes at half the cost of any format of rows.

import { Bytes, misfit } from './bytes.js';

export interface Column {
  name: string;
  /** Without a codec or a default. */
  type: string;
  /** Its values are given in hex and stored as bytes. */
  isHex: boolean;
}

const INTEGERS = { UInt8: Uint8Array, UInt16: Uint16Array, UInt32: Uint32Array };
const DICTIONARY_VERSION = 1;
/** The indexes have 32 bits, and the block brings its own dictionary. */
const DICTIONARY_FLAGS = 2 | (1 << 9) | (1 << 10);
/** ClickHouse's one-byte lengths, in hex. */
const LENGTHS = Array.from({ length: 128 }, (_, length) => length.toString(16).padStart(2, '0'));

/** The parts of one block. An insert may have any number of blocks in a row. */
export function nativeBlock(rows: number, columns: readonly Buffer[]): Buffer[] {
  return [new Bytes().count(columns.length).count(rows).toBuffer(), ...columns];
}

/** It throws for a value that the column can't hold. */
export function encodedColumn({ name, type, isHex }: Column, values: readonly unknown[]): Buffer {
  const head = new Bytes().string(name).string(type).toBuffer();
  return Buffer.concat([head, ...(isHex ? [fromHex(values as string[], type)] : encoded(values, type))]);
}

function encoded(values: readonly unknown[], type: string): Uint8Array[] {
  if (type in INTEGERS) return [integers(values as number[], INTEGERS[type as keyof typeof INTEGERS])];
  if (type === 'UInt64' || type.startsWith('DateTime64')) return [largeIntegers(values as number[])];
  if (type === 'String') return [texts(values as string[])];
  if (type === 'LowCardinality(String)') return labels(values as string[]);
  if (type === 'Array(FixedString(4))') {
    const bytes = new Bytes();
    values.forEach((list) => bytes.words(list as number[]));
    return [endsOf(values as number[][]), bytes.toBuffer()];
  }
  if (type !== 'Map(String, String)') throw new Error(`no Native form of ${type}`);
  const maps = values as [string, string][][];
  const entries = maps.flat();
  return [endsOf(maps), texts(entries.map(([key]) => key)), texts(entries.map(([, value]) => value))];
}

function integers(values: readonly number[], Kind: (typeof INTEGERS)[keyof typeof INTEGERS]): Uint8Array {
  const most = 256 ** Kind.BYTES_PER_ELEMENT - 1;
  // Arrays of several element kinds come by here, and for those `for…of` allocates at each step.
  for (let row = 0; row < values.length; row++) {
    const value = values[row] as number;
    if (value >>> 0 !== value || value > most) throw misfit(value);
  }
  return new Uint8Array(new Kind(values).buffer);
}

function largeIntegers(values: readonly number[]): Uint8Array {
  const halves = new Uint32Array(2 * values.length);
  for (let row = 0; row < values.length; row++) {
    const value = values[row] as number;
    if (!Number.isSafeInteger(value) || value < 0) throw misfit(value);
    halves[2 * row] = value >>> 0;
    halves[2 * row + 1] = value / 2 ** 32;
  }
  return new Uint8Array(halves.buffer);
}

/** Where each list ends among the items of all. */
function endsOf(lists: readonly (readonly unknown[])[]): Uint8Array {
  let end = 0;
  return largeIntegers(lists.map(({ length }) => (end += length)));
}

function texts(values: readonly string[]): Uint8Array {
  const bytes = new Bytes();
  values.forEach((value) => bytes.string(value));
  return bytes.toBuffer();
}

/** Each different text is sent once, and a row has its index. */
function labels(values: readonly string[]): Uint8Array[] {
  const indexOf = new Map<string, number>();
  const indexes = values.map((value) => indexOf.get(value) ?? indexOf.set(value, indexOf.size).size - 1);
  return [
    largeIntegers([DICTIONARY_VERSION, DICTIONARY_FLAGS, indexOf.size]),
    texts([...indexOf.keys()]),
    largeIntegers([values.length]),
    integers(indexes, Uint32Array),
  ];
}

/** A call into Node costs more than the digits of one value, so all are decoded together. */
function fromHex(values: readonly string[], type: string): Uint8Array {
  const size = Number(/^FixedString\((\d+)\)$/.exec(type)?.[1]);
  const spelled = values.map((hex) => {
    const length = typeof hex === 'string' ? hex.length / 2 : NaN;
    const prefix = size ? (length === size ? '' : undefined) : LENGTHS[length];
    if (prefix === undefined) throw new RangeError(`"${hex}" is not hex of the right length`);
    return prefix + hex;
  });
  const digits = spelled.join('');
  const bytes = Buffer.from(digits, 'hex');
  // Node stops at a wrong digit, but takes some characters beyond ASCII for digits.
  if (2 * bytes.length === Buffer.byteLength(digits)) return bytes;
  throw new RangeError(`"${values.find((hex) => /[^0-9a-f]/i.test(hex))}" is not hex`);
}
