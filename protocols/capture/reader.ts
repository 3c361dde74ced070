import Denque from 'denque';
import { FormatError } from '../format-error.js';
import type { Attachment, Format, Frame } from './frame.js';
import { PcapFormat, startsPcap } from './pcap.js';
import { PcapngFormat, startsPcapng } from './pcapng.js';

const MAGIC_BYTES = 4;
const NOT_A_CAPTURE = 'it is not a capture: expected pcap or pcapng, plain or compressed with gzip or zstd';
const unpackWith = (program: string): string =>
  `it is compressed with ${program}; try: ${program} -dc FILE | weir replay -`;
const convert = (format: string): string => `it is a ${format} capture; convert it with: editcap FILE NEW.pcapng`;
/** By their first four bytes. */
const OTHER_FORMATS: Record<string, string> = {
  '\xfd7zX': unpackWith('xz'),
  BZh9: unpackWith('bzip2'),
  '\x04"M\x18': unpackWith('lz4'),
  'PK\x03\x04': 'it is a zip archive; try: unzip -p FILE | weir replay -',
  snoo: convert('snoop'),
  GMBU: convert('Network Monitor'),
};

/** Reads pcap or pcapng from chunks of any size. Only a record that straddles two chunks is copied. */
export class CaptureReader {
  private format: Format | undefined;
  private bytes: Buffer = Buffer.alloc(0);
  private at = 0;
  private readonly queued = new Denque<Buffer>();
  private queuedBytes = 0;
  /** Where the next record starts in the file, after any decompression. */
  private offset = 0;

  push(chunk: Buffer): void {
    this.queued.push(chunk);
    this.queuedBytes += chunk.length;
  }

  /** The next record, or nothing until more is pushed. A frame is valid until the next call. */
  next(): Frame | Attachment | undefined {
    const format = (this.format ??= this.recognise());
    try {
      while (format) {
        const { bytes, at } = this;
        const length = format.measure(bytes, at);
        if (bytes.length - at < length) {
          if (this.gather(length)) continue;
          break;
        }
        const record = format.read(bytes, at, length);
        this.at += length;
        this.offset += length;
        if (record) return record;
      }
      return undefined;
    } catch (error) {
      if (!(error instanceof FormatError) || this.offset === 0) throw error;
      throw new FormatError(`byte ${this.offset}: ${error.message}; the rest can't be read`);
    }
  }

  /** Call it after the last record. Says whether the file ended in the middle of one. */
  end(): { isTruncated: boolean } {
    const left = this.bytes.length - this.at + this.queuedBytes;
    if (!this.format) throw new FormatError(left === 0 ? 'it is empty' : NOT_A_CAPTURE);
    return { isTruncated: left > 0 };
  }

  private recognise(): Format | undefined {
    if (!this.gather(MAGIC_BYTES)) return undefined;
    if (startsPcap(this.bytes, this.at)) return new PcapFormat();
    if (startsPcapng(this.bytes, this.at)) return new PcapngFormat();
    throw new FormatError(
      OTHER_FORMATS[this.bytes.toString('latin1', this.at, this.at + MAGIC_BYTES)] ?? NOT_A_CAPTURE,
    );
  }

  /** Makes `length` bytes contiguous, if that many have arrived. */
  private gather(length: number): boolean {
    const rest = this.bytes.subarray(this.at);
    if (rest.length + this.queuedBytes < length) return false;
    const parts = rest.length > 0 ? [rest] : [];
    for (let missing = length - rest.length; missing > 0;) {
      const chunk = this.queued.shift() as Buffer;
      const part = parts.length === 0 ? chunk : chunk.subarray(0, missing);
      if (part.length < chunk.length) this.queued.unshift(chunk.subarray(missing));
      parts.push(part);
      missing -= part.length;
      this.queuedBytes -= part.length;
    }
    this.bytes = parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts);
    this.at = 0;
    return true;
  }
}
