import { appendFileSync, closeSync, createReadStream, fsyncSync, ftruncateSync, openSync } from 'node:fs';
import { readSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { causeOf, WeirError } from '../../base/errors.js';
import { syncFolder } from '../../base/files.js';

const COPY_BYTES = 2 ** 20;

/** A file of lines that grows at its end, and whose lines can be read by number, from 0. */
export class LineFile {
  private readonly file: number;
  /** Where each line starts, and where the last one ends. */
  private readonly offsets = [0];

  constructor(private readonly path: string) {
    this.file = openSync(path, 'a+', 0o600);
  }

  /** Must come first. */
  async scan(onLine: (text: string, line: number) => void, signal: AbortSignal): Promise<void> {
    let unfinished: Buffer[] = [];
    for await (const chunk of createReadStream(this.path, { signal }) as AsyncIterable<Buffer>) {
      let start = 0;
      for (let end = chunk.indexOf(10) + 1; end > 0; start = end, end = chunk.indexOf(10, start) + 1) {
        const part = chunk.subarray(start, end);
        const bytes = unfinished.length > 0 ? Buffer.concat([...unfinished, part]) : part;
        onLine(bytes.toString(), this.noteLine(bytes.length));
        unfinished = [];
      }
      unfinished.push(chunk.subarray(start));
    }
    // A crash can leave half a line.
    ftruncateSync(this.file, this.offsets.at(-1));
  }

  /** With their line breaks. */
  read(first: number, end = first + 1): Buffer {
    const bytes = Buffer.allocUnsafe(this.bytesBetween(first, end));
    readSync(this.file, bytes, 0, bytes.length, this.offsets[first] ?? 0);
    return bytes;
  }

  /** Gives the line's number. */
  append(text: string): number {
    const bytes = Buffer.from(`${text}\n`);
    this.writing(() => appendFileSync(this.file, bytes));
    return this.noteLine(bytes.length);
  }

  /** Replaces the file, whole or not at all. After that it can only be closed. */
  rewrite(firstLine: string, isKept: (line: number) => boolean): void {
    const [draft, count] = [`${this.path}.new`, this.offsets.length - 1];
    this.writing(() => {
      const copy = openSync(draft, 'w', 0o600);
      try {
        writeFileSync(copy, `${firstLine}\n`);
        for (let first = 0, end = 0; first < count; first = Math.max(end, first + 1), end = first) {
          while (end < count && isKept(end) && this.bytesBetween(first, end) < COPY_BYTES) end++;
          if (end > first) writeFileSync(copy, this.read(first, end));
        }
        fsyncSync(copy);
        renameSync(draft, this.path);
      } finally {
        closeSync(copy);
        rmSync(draft, { force: true });
      }
    });
  }

  /** What was written then survives a power cut. */
  async close(): Promise<void> {
    try {
      this.writing(() => fsyncSync(this.file));
    } finally {
      closeSync(this.file);
    }
    await syncFolder(dirname(this.path));
  }

  private noteLine(bytes: number): number {
    return this.offsets.push((this.offsets.at(-1) ?? 0) + bytes) - 2;
  }

  private bytesBetween(first: number, end: number): number {
    return (this.offsets[end] ?? 0) - (this.offsets[first] ?? 0);
  }

  private writing(write: () => void): void {
    try {
      write();
    } catch (error) {
      throw new WeirError(`can't write ${this.path}: ${causeOf(error)}`);
    }
  }
}
