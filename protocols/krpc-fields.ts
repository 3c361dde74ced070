// Where the fields of a KRPC message lie in its datagram. That is a row of numbers, so another thread can work it out.

import { BencodeScanner, ROOT, type Span } from './bencode.js';
import { FormatError } from './format-error.js';

export const HASH_BYTES = 20;

/** `cell` holds where the value starts in the datagram, and the next cell where it ends. An absent one ends at 0. */
interface Field {
  letters: Buffer;
  isString: boolean;
  cell: number;
}

let cellsTaken = 0;

function fieldsOf<Key extends string>(strings: readonly Key[], others: readonly Key[]): Record<Key, Field> {
  const entries = [...strings, ...others].map((key) => {
    const field = { letters: Buffer.from(key), isString: strings.includes(key), cell: cellsTaken };
    cellsTaken += 2;
    return [key, field];
  });
  return Object.fromEntries(entries) as Record<Key, Field>;
}

export const ENVELOPE = fieldsOf(['t', 'y', 'v', 'q', 'ip'], ['ro', 'e']);
/** Of a query's arguments, or a reply's values. */
export const BODY = fieldsOf(
  ['id', 'target', 'info_hash', 'token', 'nodes', 'nodes6', 'samples', 'BFsd', 'BFpe'],
  ['port', 'implied_port', 'want', 'values', 'interval'],
);
export const CELLS_PER_MESSAGE = cellsTaken;

const byFirstByte = (fields: Record<string, Field>): Field[][] =>
  Array.from({ length: 256 }, (_, byte) => Object.values(fields).filter(({ letters }) => letters[0] === byte));
const [IN_ENVELOPE, IN_BODY] = [byFirstByte(ENVELOPE), byFirstByte(BODY)];

const [DICTIONARY, QUERY, REPLY, ERROR] = [0x64, 0x71, 0x72, 0x65];
const COMMON_METHODS = ['get_peers', 'find_node', 'ping', 'announce_peer', 'sample_infohashes'].map((name) => ({
  name,
  letters: Buffer.from(name),
}));
/** The very same string each time, which is quicker to look up than an equal one. */
const CLIENTS = new Array<string | undefined>(2 ** 14).fill(undefined);

/** A 64 KiB datagram can't hold more values than this. */
const scanner = new BencodeScanner({ depth: 32, values: 32_768 });

/** Of the datagram at `base` in `bytes`, by its row of `cells` at `at`. A field of the wrong type counts as absent. */
export class MessageFields {
  constructor(
    private readonly bytes: Buffer,
    private readonly base: number,
    private readonly cells: Uint16Array,
    private readonly at: number,
  ) {}

  /** Fills the row, which must be zeros, from the datagram that ends at `end`. */
  locate(end: number): void {
    const start = this.base;
    if (start === end || this.bytes[start] !== DICTIONARY) return;
    try {
      scanner.scan(this.bytes, start, end);
    } catch (error) {
      if (error instanceof FormatError) return;
      throw error;
    }
    this.note(ROOT, IN_ENVELOPE);
    this.note(scanner.get(ROOT, this.type === 'query' ? 'a' : 'r'), IN_BODY);
  }

  /** Undefined if the datagram holds no message. */
  get type(): 'query' | 'reply' | 'error' | undefined {
    if (!this.has(ENVELOPE.t) || this.length(ENVELOPE.y) !== 1) return undefined;
    const letter = this.byteAt(ENVELOPE.y, 0);
    return letter === QUERY ? 'query' : letter === REPLY ? 'reply' : letter === ERROR ? 'error' : undefined;
  }

  /** A constant compares faster later on than a string that was made from the bytes. */
  get method(): string {
    if (!this.has(ENVELOPE.q)) return '';
    const [start, end] = [this.start(ENVELOPE.q), this.end(ENVELOPE.q)];
    for (const { name, letters } of COMMON_METHODS) if (spells(this.bytes, start, end, letters)) return name;
    return this.bytes.toString('latin1', start, end);
  }

  /** The two letters of `v` that name the sender's software, or '' where it doesn't say. */
  get client(): string {
    if (this.length(ENVELOPE.v) < 2) return '';
    const [first, second] = [this.byteAt(ENVELOPE.v, 0), this.byteAt(ENVELOPE.v, 1)];
    return isLetter(first) && (isLetter(second) || (second >= 0x30 && second <= 0x39))
      ? (CLIENTS[(first << 7) | second] ??= String.fromCharCode(first, second))
      : '';
  }

  /** Whether it is a query about an info-hash, or a reply with samples. Most messages are neither. */
  get namesHashes(): boolean {
    const { type } = this;
    return type === 'query'
      ? this.length(BODY.info_hash) === HASH_BYTES
      : type === 'reply' && this.length(BODY.samples) > 0;
  }

  /** In bytes, or -1 if it is absent. */
  length(field: Field): number {
    return this.has(field) ? this.end(field) - this.start(field) : -1;
  }

  byteAt(field: Field, index: number): number {
    return this.bytes[this.start(field) + index] as number;
  }

  /** It shares memory with the datagram. */
  string(field: Field): Buffer | undefined {
    return this.has(field) ? this.bytes.subarray(this.start(field), this.end(field)) : undefined;
  }

  hash(field: Field): Buffer | undefined {
    return this.length(field) === HASH_BYTES ? this.string(field) : undefined;
  }

  integer(field: Field): number | undefined {
    return this.rescan(field) ? scanner.integer(ROOT) : undefined;
  }

  /** The items of a list that are strings. */
  strings(field: Field): Buffer[] {
    return this.rescan(field) ? scanner.items(ROOT).flatMap((item) => scanner.bytes(item) ?? []) : [];
  }

  /** A list's first item, if that is an integer. */
  firstInteger(field: Field): number | undefined {
    const [first] = this.rescan(field) ? scanner.items(ROOT) : [];
    return first === undefined ? undefined : scanner.integer(first);
  }

  private note(dictionary: Span, wanted: readonly Field[][]): void {
    if (!scanner.isDictionary(dictionary)) return;
    const { bytes, base, cells, at } = this;
    const last = scanner.after(dictionary);
    for (let key = dictionary + 1; key < last; key = scanner.after(key + 1)) {
      const start = scanner.start(key);
      const field = fieldNamed(wanted[bytes[start] as number] as Field[], bytes, start, scanner.stop(key));
      // Of equal keys the first counts.
      if (!field || cells[at + field.cell] !== 0) continue;
      cells[at + field.cell] = scanner.start(key + 1) - base;
      if (scanner.isString(key + 1) === field.isString) cells[at + field.cell + 1] = scanner.stop(key + 1) - base;
    }
  }

  private rescan(field: Field): boolean {
    return this.has(field) && scanner.scan(this.bytes, this.start(field), this.end(field)) > 0;
  }

  private has(field: Field): boolean {
    return this.cells[this.at + field.cell + 1] !== 0;
  }

  private start(field: Field): number {
    return this.base + (this.cells[this.at + field.cell] as number);
  }

  private end(field: Field): number {
    return this.base + (this.cells[this.at + field.cell + 1] as number);
  }
}

function fieldNamed(fields: readonly Field[], bytes: Buffer, start: number, end: number): Field | undefined {
  for (let index = 0; index < fields.length; index++) {
    const field = fields[index] as Field;
    if (spells(bytes, start, end, field.letters)) return field;
  }
  return undefined;
}

function spells(bytes: Buffer, start: number, end: number, letters: Buffer): boolean {
  if (end - start !== letters.length) return false;
  for (let index = 0; index < letters.length; index++) if (bytes[start + index] !== letters[index]) return false;
  return true;
}

function isLetter(byte: number): boolean {
  return (byte | 0x20) >= 0x61 && (byte | 0x20) <= 0x7a;
}
