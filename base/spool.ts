import { randomUUID } from 'node:crypto';
import { appendFileSync, closeSync, openSync, readSync, unlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { deflateRawSync, inflateRawSync } from 'node:zlib';

/** Blocks of bytes, compressed in a nameless scratch file until they are asked for. */
export class Spool {
  private readonly file: number;
  private size = 0;

  constructor() {
    const path = join(tmpdir(), `weir-spool-${randomUUID()}`);
    this.file = openSync(path, 'wx+', 0o600);
    unlinkSync(path);
  }

  /** Gives the block's offset, which grows from one block to the next. */
  add(block: Buffer): number {
    const record = Buffer.concat([Buffer.alloc(4), deflateRawSync(block, { level: 1 })]);
    record.writeUInt32LE(record.length - 4);
    appendFileSync(this.file, record);
    return (this.size += record.length) - record.length;
  }

  get(offset: number): Buffer {
    return inflateRawSync(this.read(offset + 4, this.read(offset, 4).readUInt32LE()));
  }

  close(): void {
    closeSync(this.file);
  }

  private read(offset: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafe(length);
    readSync(this.file, bytes, 0, length, offset);
    return bytes;
  }
}
