// The CSV libraries lose their place at a quote that isn't doubled, which published dumps are full of.
import { isUtf8 } from 'node:buffer';
import { FormatError } from '../format-error.js';
import { NOT_UTF8 } from './decode.js';

const MAX_ROW_MIB = 32;
const MAX_ROW_BYTES = MAX_ROW_MIB * 2 ** 20;
/** An empty cell costs memory too. */
const MAX_CELLS = 2_000_000;
/** A longer row that is still unfinished is looked at again only when it has doubled. */
const SHORT_ROW_BYTES = 2 ** 16;
const [QUOTE, SPACE, LINE_FEED, RETURN] = [0x22, 0x20, 0x0a, 0x0d];
const LINE_END = /\r\n?|\n/g;

export interface CsvDialect {
  /** One ASCII character. */
  delimiter: string;
  /** Whether a space follows each delimiter, as people type it. */
  isSpaced?: boolean;
  /** The cells in a row, if known. It decides between two readings of a row with stray quotes. */
  width?: number;
}

export interface CsvRow {
  line: number;
  cells: string[];
  /** Only with a problem: the row as it stands in the file. */
  text?: string;
  problem?: string;
}

interface Scanned {
  cells: string[];
  end: number;
  /** Whether a cell may still be read with quotes within it. */
  mayHoldQuotes: boolean;
  hasStrayQuote?: boolean;
  problem?: string;
}

/** Cuts UTF-8 into rows and cells, from chunks of any size. Rows without a value are left out. */
export class CsvSplitter {
  private readonly delimiter: number;
  private waiting: Buffer[] = [];
  private waitingBytes = 0;
  private triedBytes = 0;
  private line = 1;
  private bytes: Buffer = Buffer.alloc(0);
  private isLast = false;

  constructor(private readonly dialect: CsvDialect) {
    this.delimiter = dialect.delimiter.charCodeAt(0);
  }

  /** The rows that `chunk` completes. Call it without one at the end. */
  *rows(chunk?: Buffer): Generator<CsvRow> {
    if (chunk) {
      this.waiting.push(chunk);
      this.waitingBytes += chunk.length;
      if (this.triedBytes > SHORT_ROW_BYTES && this.waitingBytes < Math.min(this.triedBytes * 2, MAX_ROW_BYTES)) return;
    }
    const bytes = (this.bytes = Buffer.concat(this.waiting));
    this.isLast = !chunk;
    let at = 0;
    for (let scanned; at < bytes.length && (scanned = this.rowAt(at));) {
      const { cells, end } = scanned;
      const whole = bytes.subarray(at, end);
      const [line, problem] = [this.line++, scanned.problem ?? (isUtf8(whole) ? undefined : NOT_UTF8)];
      if (whole.includes(QUOTE)) for (const cell of cells) this.line += cell.match(LINE_END)?.length ?? 0;
      if (problem) yield { line, cells, problem, text: whole.toString() };
      else if (cells.some((cell) => cell.trim())) yield { line, cells };
      at = end + (bytes[end] === RETURN && bytes[end + 1] === LINE_FEED ? 2 : 1);
    }
    this.waiting = [bytes.subarray(at)];
    this.triedBytes = this.waitingBytes = Math.max(0, bytes.length - at);
    if (this.waitingBytes > MAX_ROW_BYTES) throw this.stopped(`a row is over ${MAX_ROW_MIB} MiB`);
  }

  /** `"a" b,"c"` may be one cell with quotes within it, or two. Undefined if the row needs more bytes. */
  private rowAt(start: number): Scanned | undefined {
    const { width } = this.dialect;
    const first = this.scan(start, true);
    if (!first?.hasStrayQuote || width === undefined || first.cells.length === width) return first;
    const second = this.scan(start, false);
    if (!second || second.cells.length === width) return second;
    return {
      ...first,
      problem: first.problem ?? 'its quotes leave it unclear where a cell ends; double those within a cell',
    };
  }

  private scan(rowStart: number, mayHoldQuotes: boolean): Scanned | undefined {
    const { bytes, delimiter } = this;
    const row: Scanned = { cells: [], end: rowStart, mayHoldQuotes };
    for (let start = rowStart; ; start = row.end + 1) {
      const first = this.afterSpaces(start);
      const quoted = bytes[first] === QUOTE ? this.quotedCell(first + 1, rowStart, row) : false;
      if (quoted === undefined) return undefined;
      if (!quoted) {
        for (row.end = first; !this.endsCell(row.end);) row.end++;
        row.cells.push(bytes.toString('utf8', this.dialect.isSpaced ? first : start, row.end));
      }
      if (row.cells.length > MAX_CELLS) throw this.stopped(`a row has over ${MAX_CELLS.toLocaleString('en')} cells`);
      if (bytes[row.end] === delimiter) continue;
      // A carriage return may yet get its line feed.
      return this.isLast || row.end < bytes.length - (bytes[row.end] === RETURN ? 1 : 0) ? row : undefined;
    }
  }

  /** Adds the cell whose text begins at `start`. False if its first quote opens nothing, and undefined for more bytes. */
  private quotedCell(start: number, rowStart: number, row: Scanned): boolean | undefined {
    const { bytes } = this;
    const take = (close: number, text: string): true => {
      row.cells.push(text);
      row.end = this.afterSpaces(close + 1);
      return true;
    };
    let close = bytes.indexOf(QUOTE, start);
    while (close >= 0 && bytes[close + 1] === QUOTE) close = bytes.indexOf(QUOTE, close + 2);
    if (close < 0 && !this.isLast && bytes.length - rowStart <= MAX_ROW_BYTES) return undefined;
    if (close >= 0 && this.closesCell(close))
      return take(close, bytes.toString('utf8', start, close).replaceAll('""', '"'));

    row.hasStrayQuote = true;
    let hasQuote = false;
    for (let at = start; at < bytes.length && bytes[at] !== LINE_FEED && bytes[at] !== RETURN; at++) {
      if (bytes[at] !== QUOTE) continue;
      if (!row.mayHoldQuotes) return false;
      hasQuote = true;
      if (this.closesCell(at)) return take(at, withoutBackslashes(bytes.toString('utf8', start, at)));
    }
    // No later cell would find an end either, and each search takes the whole line.
    row.mayHoldQuotes = false;
    if (!hasQuote) row.problem = 'a quote is never closed';
    return false;
  }

  private closesCell(quote: number): boolean {
    return this.endsCell(this.afterSpaces(quote + 1));
  }

  private endsCell(at: number): boolean {
    const byte = this.bytes[at];
    return byte === this.delimiter || byte === LINE_FEED || byte === RETURN || byte === undefined;
  }

  private afterSpaces(at: number): number {
    if (this.delimiter !== SPACE) while (this.bytes[at] === SPACE) at++;
    return at;
  }

  private stopped(cause: string): FormatError {
    return new FormatError(`nothing was read from line ${this.line} on: ${cause}`);
  }
}

/** MySQL writes \" for each quote within a cell. */
const withoutBackslashes = (text: string): string => (/(?<!\\)"/.test(text) ? text : text.replace(/\\(["\\])/g, '$1'));
