import { FormatError } from './format-error.js';

export interface BencodeLimits {
  depth: number;
  values: number;
}

/** A value of the scanned input: its position among all values, in order of appearance. */
export type Span = number;
export const ROOT: Span = 0;
/** What a failed look-up gives. Every reader accepts it and finds nothing, so look-ups chain. */
export const ABSENT: Span = -1;

const [DICTIONARY, LIST, INTEGER, END, COLON, MINUS, ZERO] = [0x64, 0x6c, 0x69, 0x65, 0x3a, 0x2d, 0x30];
const STRING = 0;
/** Each value takes four cells of the tape. A string's start is that of its content. */
const [KIND, START, STOP, NEXT, CELLS] = [0, 1, 2, 3, 4];

/**
 * Validates bencode and gives byte spans. The `bencode` package hangs on `l-3:e` and accepts cut-off strings, so no
 * outside byte reaches it unchecked. A scanner is reused: each `scan` replaces the last, and allocates nothing.
 */
export class BencodeScanner {
  private input: Buffer = Buffer.alloc(0);
  private tape = new Int32Array(64 * CELLS);
  private end = 0;
  private count = 0;

  constructor(private readonly limits: BencodeLimits) {}

  /** Scans the one value from `start` on, which becomes `ROOT`, and returns the offset after it. */
  scan(input: Buffer, start = 0, end = input.length): number {
    this.input = input;
    this.end = end;
    this.count = 0;
    return this.scanValue(start, 0);
  }

  isDictionary(span: Span): boolean {
    return this.is(span, DICTIONARY);
  }

  isString(span: Span): boolean {
    return this.is(span, STRING);
  }

  isList(span: Span): boolean {
    return this.is(span, LIST);
  }

  /** The value under an ASCII `key`. Keys may come in any order; the first of equal keys wins. */
  get(dictionary: Span, key: string): Span {
    if (!this.isDictionary(dictionary)) return ABSENT;
    const { tape, input } = this;
    const end = this.cell(dictionary, NEXT);
    const first = key.charCodeAt(0);
    for (let span = dictionary + 1; span < end; span = tape[(span + 1) * CELLS + NEXT] ?? end) {
      if ((key === '' || input[tape[span * CELLS + START] ?? 0] === first) && this.equals(span, key)) return span + 1;
    }
    return ABSENT;
  }

  items(list: Span): Span[] {
    const items: Span[] = [];
    if (!this.isList(list)) return items;
    for (let span = list + 1; span < this.cell(list, NEXT); span = this.cell(span, NEXT)) items.push(span);
    return items;
  }

  entries(dictionary: Span): [key: Span, value: Span][] {
    const entries: [Span, Span][] = [];
    if (!this.isDictionary(dictionary)) return entries;
    for (let key = dictionary + 1; key < this.cell(dictionary, NEXT); key = this.cell(key + 1, NEXT)) {
      entries.push([key, key + 1]);
    }
    return entries;
  }

  /** Whether the span is the given ASCII string. */
  equals(span: Span, text: string): boolean {
    if (this.length(span) !== text.length) return false;
    const start = this.cell(span, START);
    for (let i = 0; i < text.length; i++) if (this.input[start + i] !== text.charCodeAt(i)) return false;
    return true;
  }

  /** A string's length in bytes, or -1 for anything else. */
  length(span: Span): number {
    return this.is(span, STRING) ? this.cell(span, STOP) - this.cell(span, START) : -1;
  }

  /** A string's content, sharing memory with the input. */
  bytes(span: Span): Buffer | undefined {
    return this.is(span, STRING) ? this.source(span) : undefined;
  }

  text(span: Span, encoding: BufferEncoding): string | undefined {
    if (!this.is(span, STRING)) return undefined;
    return this.input.toString(encoding, this.cell(span, START), this.cell(span, STOP));
  }

  /** An integer, unless a double would round it. */
  integer(span: Span): number | undefined {
    if (!this.is(span, INTEGER)) return undefined;
    const value = Number(this.input.toString('latin1', this.cell(span, START) + 1, this.cell(span, STOP) - 1));
    return Number.isSafeInteger(value) ? value : undefined;
  }

  /** The original bytes of a dictionary or list, as an info-hash needs them, or a string's content. */
  source(span: Span): Buffer {
    return this.input.subarray(this.cell(span, START), this.cell(span, STOP));
  }

  /** The value that follows this one and all that it holds. */
  after(span: Span): Span {
    return this.cell(span, NEXT);
  }

  /** Where `source` lies in the input. */
  start(span: Span): number {
    return this.cell(span, START);
  }

  stop(span: Span): number {
    return this.cell(span, STOP);
  }

  private is(span: Span, kind: number): boolean {
    return span >= 0 && this.cell(span, KIND) === kind;
  }

  private cell(span: Span, field: number): number {
    return this.tape[span * CELLS + field] ?? 0;
  }

  private scanValue(start: number, depth: number): number {
    const kind = this.byte(start);
    if (kind !== DICTIONARY && kind !== LIST && kind !== INTEGER) return this.scanString(start);
    const cell = this.addValue(start);
    let at = start + 1;
    if (kind === INTEGER) {
      if (this.byte(at) === MINUS) at++;
      const digits = at;
      while (isDigit(this.byte(at))) at++;
      if (at === digits || this.byte(at) !== END) this.refuse(at, 'a malformed integer');
      return this.endValue(cell, kind, start, at + 1);
    }
    if (depth === this.limits.depth) this.refuse(start, `nested more than ${this.limits.depth} deep`);
    let isKey = kind === DICTIONARY;
    for (let next = this.byte(at); next !== END || isKey !== (kind === DICTIONARY); next = this.byte(at)) {
      // Most values are strings, and a call that doesn't recurse can be inlined.
      if (isDigit(next)) at = this.scanString(at);
      else at = isKey ? this.refuse(at, 'a dictionary key is not a string') : this.scanValue(at, depth + 1);
      isKey = kind === DICTIONARY && !isKey;
    }
    return this.endValue(cell, kind, start, at + 1);
  }

  private scanString(start: number): number {
    const cell = this.addValue(start);
    let length = 0;
    let at = start;
    let next = this.byte(at);
    for (; isDigit(next); next = this.byte(++at)) length = length * 10 + next - ZERO;
    if (at === start || next !== COLON) this.refuse(at, 'not bencode');
    if (length > this.end - at - 1) this.refuse(start, 'a string runs past the end');
    return this.endValue(cell, STRING, at + 1, at + 1 + length);
  }

  /** -1 past the end. */
  private byte(at: number): number {
    return at < this.end ? (this.input[at] as number) : -1;
  }

  private endValue(cell: number, kind: number, start: number, stop: number): number {
    const { tape } = this;
    tape[cell + KIND] = kind;
    tape[cell + START] = start;
    tape[cell + STOP] = stop;
    tape[cell + NEXT] = this.count;
    return stop;
  }

  private addValue(at: number): number {
    if (this.count === this.limits.values) this.refuse(at, `more than ${this.limits.values} values`);
    if (this.count * CELLS === this.tape.length) {
      const longer = new Int32Array(this.tape.length * 2);
      longer.set(this.tape);
      this.tape = longer;
    }
    return this.count++ * CELLS;
  }

  private refuse(at: number, cause: string): never {
    throw new FormatError(`byte ${at}: ${at >= this.end ? 'the data ends too early' : cause}`);
  }
}

function isDigit(byte: number): boolean {
  return byte >= ZERO && byte <= ZERO + 9;
}
