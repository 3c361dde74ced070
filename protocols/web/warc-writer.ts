import { hash, randomUUID } from 'node:crypto';
import { appendFileSync, closeSync, fstatSync, fsyncSync, ftruncateSync, openSync, readSync } from 'node:fs';
import { STATUS_CODES } from 'node:http';
import { constants, gunzipSync, gzipSync, inflateRawSync, type InflateRaw } from 'node:zlib';
import type { Clock } from '../../base/clock.js';
import { FormatError } from '../format-error.js';
import type { ExchangeLog } from './polite-client.js';
import type { Headers, Reply } from './reply.js';
import { FAILURE_FIELD } from './warc-records.js';

const SOFTWARE = 'software: Weir\r\n';
/** The first two hold sessions. The others describe a framing that the recorded body no longer has. */
const UNRECORDED = new Set(['set-cookie', 'set-cookie2', 'transfer-encoding', 'content-length']);
const GZIP_MAGIC = Buffer.from([0x1f, 0x8b, 8, 0]);
const [GZIP_HEADER_BYTES, GZIP_TRAILER_BYTES] = [10, 8];
const GLANCE_BYTES = 1024;

/** Appends to a WARC 1.1 file, a gzip member for each record. It writes at once, so a crash loses no whole record. */
export class WarcWriter implements ExchangeLog {
  /** Whether the file held no earlier recording. */
  readonly isNew: boolean;
  private readonly file: number;

  /** Throws a `FormatError` if the file exists and is no recording of Weir's. */
  constructor(
    path: string,
    private readonly clock: Clock,
  ) {
    // The pages are as the user's account saw them.
    this.file = openSync(path, 'a+', 0o600);
    try {
      const { size } = fstatSync(this.file);
      this.isNew = size === 0;
      if (!this.isNew) {
        if (!glance(this.read(0, GLANCE_BYTES)).includes(SOFTWARE))
          throw new FormatError('it exists, and Weir did not record it');
        ftruncateSync(this.file, this.endOfWholeRecords(size));
      }
      const about = `${SOFTWARE}format: WARC File Format 1.1\r\nrobots: obey\r\n`;
      appendFileSync(this.file, this.record('warcinfo', { 'Content-Type': 'application/warc-fields' }, about));
    } catch (error) {
      this.close();
      throw error;
    }
  }

  exchange(url: URL, requestHeaders: Record<string, string>, { status, headers, body }: Reply): void {
    const kept = Object.fromEntries(Object.entries(headers).filter(([name]) => !UNRECORDED.has(name)));
    const head = headOf(`HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ''}`, {
      ...kept,
      'content-length': String(body.length),
    });
    const id = newId();
    const response = this.record(
      'response',
      {
        'WARC-Record-ID': id,
        'WARC-Target-URI': url.href,
        'WARC-Payload-Digest': digestOf(body),
        'Content-Type': 'application/http;msgtype=response',
      },
      Buffer.concat([head, body]),
    );
    const request = this.record(
      'request',
      { 'WARC-Concurrent-To': id, 'WARC-Target-URI': url.href, 'Content-Type': 'application/http;msgtype=request' },
      headOf(`GET ${url.pathname}${url.search} HTTP/1.1`, { host: url.host, ...requestHeaders }),
    );
    appendFileSync(this.file, Buffer.concat([response, request]));
  }

  /** Notes a request that got no reply, so that a replay fails on it too. */
  failure(url: URL, reason: string): void {
    const fields = { 'WARC-Target-URI': url.href, 'Content-Type': 'application/warc-fields' };
    appendFileSync(this.file, this.record('metadata', fields, `${FAILURE_FIELD}${reason.replace(/\s+/g, ' ')}\r\n`));
  }

  close(): void {
    try {
      fsyncSync(this.file);
    } finally {
      closeSync(this.file);
    }
  }

  private record(type: string, fields: Record<string, string>, content: Buffer | string): Buffer {
    const block = typeof content === 'string' ? Buffer.from(content) : content;
    const head = headOf('WARC/1.1', {
      'WARC-Type': type,
      'WARC-Record-ID': newId(),
      'WARC-Date': new Date(this.clock.now()).toISOString(),
      ...fields,
      'WARC-Block-Digest': digestOf(block),
      'Content-Length': String(block.length),
    });
    return gzipSync(Buffer.concat([head, block, Buffer.from('\r\n\r\n')]));
  }

  /** A full disk or a power cut can leave half a record, which would hide all that is appended after it. */
  private endOfWholeRecords(size: number): number {
    for (let length = 64 * 1024; ; length *= 8) {
      const offset = Math.max(0, size - length);
      const tail = this.read(offset, size - offset);
      for (let at = tail.lastIndexOf(GZIP_MAGIC); at >= 0; at = at > 0 ? tail.lastIndexOf(GZIP_MAGIC, at - 1) : -1) {
        const member = tail.subarray(at);
        if (glance(member).startsWith('WARC/')) return offset + at + wholeLengthOf(member);
      }
      if (offset === 0) return 0;
    }
  }

  private read(offset: number, length: number): Buffer {
    const bytes = Buffer.alloc(length);
    return bytes.subarray(0, readSync(this.file, bytes, 0, length, offset));
  }
}

/** The start of a gzip member's text, or nothing if it is none. */
function glance(member: Buffer): string {
  try {
    return gunzipSync(member.subarray(0, GLANCE_BYTES), { finishFlush: constants.Z_SYNC_FLUSH }).toString('latin1');
  } catch {
    return '';
  }
}

/** The length of the gzip member that `bytes` start with, or 0 if it is cut short. */
function wholeLengthOf(bytes: Buffer): number {
  try {
    const { engine } = inflateRawSync(bytes.subarray(GZIP_HEADER_BYTES), { info: true }) as unknown as {
      engine: InflateRaw;
    };
    const length = GZIP_HEADER_BYTES + engine.bytesWritten + GZIP_TRAILER_BYTES;
    return length <= bytes.length ? length : 0;
  } catch {
    return 0;
  }
}

function headOf(firstLine: string, headers: Headers): Buffer {
  const lines = Object.entries(headers).flatMap(([name, values = []]) =>
    [values].flat().map((value) => `${name}: ${value}\r\n`),
  );
  return Buffer.from(`${firstLine}\r\n${lines.join('')}\r\n`, 'latin1');
}

function newId(): string {
  return `<urn:uuid:${randomUUID()}>`;
}

/** SHA-1 in base 32, which is what archives' indexes expect. */
function digestOf(bytes: Buffer): string {
  const digits = BigInt(`0x${hash('sha1', bytes)}`)
    .toString(32)
    .padStart(32, '0');
  return `sha1:${digits.replace(/./g, (digit) => 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567'.charAt(parseInt(digit, 32)))}`;
}
