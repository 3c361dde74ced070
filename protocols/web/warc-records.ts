import { FormatError } from '../format-error.js';
import type { Headers, Reply } from './reply.js';

/** Starts the metadata record of a request that got no reply. */
export const FAILURE_FIELD = 'fetch-error: ';
const MAX_HEAD_BYTES = 256 * 1024;
/** These add up when they come twice. Of any other header, the first counts. */
const LIST_HEADERS = new Set(['link', 'content-encoding']);
const CHUNK_START = /^(-?[\da-f]+ *(;|\r\n|$)|$)/i;

export interface WarcRecord {
  fields: Headers;
  /** Undefined if it is longer than was asked for. */
  block: Buffer | undefined;
}

/** The file ends inside a record. Those before it are sound. */
export class CutShortError extends Error {
  override readonly name = 'CutShortError';
}

/**
 * Splits an uncompressed WARC into records. The warcio package can't stand in here: it reads any text as a record, has no
 * bound on a header's length, and doesn't tell a cut-off record from a whole one.
 */
export async function* warcRecords(chunks: AsyncIterable<Buffer>, maxBlockBytes: number): AsyncIterable<WarcRecord> {
  let pending: Buffer = Buffer.alloc(0);
  let open: { fields: Headers; missing: number; parts: Buffer[] | undefined } | undefined;
  let number = 1;
  for await (const chunk of chunks) {
    pending = pending.length > 0 ? Buffer.concat([pending, chunk]) : chunk;
    for (;;) {
      if (!open) {
        const start = pending.findIndex((byte) => byte !== 13 && byte !== 10);
        pending = pending.subarray(start < 0 ? pending.length : start);
        if (!'WARC/'.startsWith(pending.toString('latin1', 0, 5))) {
          throw new FormatError(
            number === 1 ? 'it is not a WARC file' : `record ${number} does not start with "WARC/"`,
          );
        }
        const head = splitHead(pending, 'utf8');
        if (!head && pending.length > MAX_HEAD_BYTES) throw new FormatError(`record ${number} has an endless header`);
        if (!head) break;
        const length = String(head.headers['content-length']);
        if (!/^\d{1,15}$/.test(length)) throw new FormatError(`record ${number} has no valid Content-Length`);
        open = {
          fields: head.headers,
          missing: Number(length),
          parts: Number(length) > maxBlockBytes ? undefined : [],
        };
        pending = head.rest;
      }
      const part = pending.subarray(0, open.missing);
      pending = pending.subarray(part.length);
      open.parts?.push(part);
      if ((open.missing -= part.length) > 0) break;
      yield { fields: open.fields, block: open.parts && Buffer.concat(open.parts) };
      [open, number] = [undefined, number + 1];
    }
  }
  if (open || pending.length > 0) throw new CutShortError(`it ends inside record ${number}`);
  if (number === 1) throw new FormatError('it is empty');
}

/** The status and headers that a record's block starts with, and all that follows them. */
export function headOf(block: Buffer): Reply | undefined {
  const head = splitHead(block, 'latin1');
  const status = Number(/^HTTP\/[\d.]+ +(\d{3})\b/.exec(head?.firstLine ?? '')?.[1]);
  return head && status ? { status, headers: head.headers, body: head.rest } : undefined;
}

/** The reply in a response record's block. Undefined if the block is no whole HTTP reply. */
export function replyOf(block: Buffer): Reply | undefined {
  const head = headOf(block);
  if (!head) return undefined;
  const { status, headers, body: rest } = head;
  if (status < 200) return replyOf(rest);
  // Some recorders join the chunks and leave the header as it was.
  if (/chunked/i.test(String(headers['transfer-encoding'])) && CHUNK_START.test(rest.toString('latin1', 0, 32))) {
    const body = withoutChunks(rest);
    return body && { status, headers, body };
  }
  return rest.length < Number(headers['content-length']) ? undefined : { status, headers, body: rest };
}

function splitHead(
  bytes: Buffer,
  encoding: BufferEncoding,
): { firstLine: string; headers: Headers; rest: Buffer } | undefined {
  const start = bytes.subarray(0, MAX_HEAD_BYTES);
  // Some servers end their lines without a CR, and recorders keep what they got.
  const lineEnd = start[start.indexOf('\n') - 1] === 13 ? '\r\n' : '\n';
  const end = start.indexOf(lineEnd.repeat(2));
  if (end < 0) return undefined;
  const [firstLine = '', ...lines] = bytes
    .toString(encoding, 0, end)
    .replace(/\r?\n[ \t]+/g, ' ')
    .split(lineEnd);
  const headers: Headers = Object.create(null) as Headers;
  for (const line of lines) {
    const colon = line.indexOf(':');
    if (colon < 1) continue;
    const [name, value] = [line.slice(0, colon).toLowerCase(), line.slice(colon + 1).replace(/^[ \t]+/, '')];
    const earlier = headers[name];
    if (earlier === undefined) headers[name] = value;
    else if (LIST_HEADERS.has(name)) headers[name] = `${String(earlier)}, ${value}`;
  }
  return { firstLine, headers, rest: bytes.subarray(end + 2 * lineEnd.length) };
}

/** wget records a body as it came over the wire. */
function withoutChunks(chunked: Buffer): Buffer | undefined {
  const parts: Buffer[] = [];
  for (let at = 0; ;) {
    const lineEnd = chunked.indexOf('\r\n', at);
    const size = lineEnd < 0 ? NaN : parseInt(chunked.toString('latin1', at, lineEnd), 16);
    if (size === 0) return Buffer.concat(parts);
    if (!(size > 0)) return undefined;
    parts.push(chunked.subarray(lineEnd + 2, lineEnd + 2 + size));
    at = lineEnd + size + 4;
  }
}
