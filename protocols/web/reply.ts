import { brotliDecompressSync, constants, inflateRawSync, inflateSync } from 'node:zlib';
import { decompressWhole, isCompressed } from '../input/decompress.js';

/** Names are in lower case. Values hold one character for each byte. */
export type Headers = Record<string, string | string[] | undefined>;

export interface Reply {
  status: number;
  headers: Headers;
  /** Still in its content encoding. */
  body: Buffer;
}

export interface RequestOptions {
  /** Leaves out the user's headers, cookies and keys, which are for one host alone. */
  isAnonymous?: boolean;
  /** For this request alone, by lower-case name. */
  headers?: Record<string, string>;
  /** The request needs this many times the usual delay. */
  delayFactor?: number | undefined;
  /** The caller does its own waiting and repeating. */
  isTriedOnce?: boolean | undefined;
}

/** Where replies come from: the site itself, or an archive of it. */
export interface Transport {
  /** Undefined if an archive lacks the URL. `crawlDelay` is in milliseconds. */
  get(url: URL, crawlDelay: number, options?: RequestOptions): Promise<Reply | undefined>;
  close(): Promise<void>;
}

/** One page could not be had. The crawl goes on without it. */
export class PageError extends Error {
  override readonly name = 'PageError';

  constructor(
    message: string,
    /** Whether asking again soon may help. */
    readonly passing = false,
  ) {
    super(message);
  }
}

/** The site wants no requests for longer than a crawl should sit and wait. */
export class SentAwayError extends Error {
  override readonly name = 'SentAwayError';
}

export function tooLarge(maxBytes: number): PageError {
  return new PageError(`the page is larger than max_page_size (${maxBytes} bytes)`);
}

export function headerOf({ headers }: Reply, name: string): string | undefined {
  const value = headers[name];
  return Array.isArray(value) ? value[0] : value;
}

export function isRedirect(status: number): boolean {
  return status === 301 || status === 302 || status === 303 || status === 307 || status === 308;
}

/** Whether the status speaks of the server's state, and not of the page. */
export function isPassing(status: number): boolean {
  return status === 408 || status === 429 || status >= 500;
}

/** Like a browser, these take data that lacks its last checksum, or has other bytes after it. */
const finishFlush = constants.Z_SYNC_FLUSH;
const DECODERS = new Map<string, (body: Buffer, maxOutputLength: number) => Buffer>([
  ['gzip', byContent],
  [
    'deflate',
    (body, maxOutputLength) =>
      isFramed(body) ? byContent(body, maxOutputLength) : inflateRawSync(body, { maxOutputLength, finishFlush }),
  ],
  ['zstd', byContent],
  ['br', (body, maxOutputLength) => brotliDecompressSync(body, { maxOutputLength })],
]);
const MAX_ENCODINGS = 5;

/** The body without its content encodings. Like a browser, it passes over a name that is none, such as `utf-8`. */
export function contentOf({ headers, body }: Reply, maxBytes: number): Buffer {
  const encodings = headers['content-encoding']?.toString().toLowerCase().split(',', MAX_ENCODINGS) ?? [];
  return encodings.reduceRight((content, written) => {
    const encoding = written.trim().replace(/^x-/, '');
    try {
      return (content.length > 0 && DECODERS.get(encoding)?.(content, maxBytes)) || content;
    } catch (error) {
      throw error instanceof RangeError ? tooLarge(maxBytes) : new PageError(`the page is not valid ${encoding} data`);
    }
  }, body);
}

/** Servers send deflate with and without the zlib header, which names its method, 8, in the first four bits. */
const isFramed = (body: Buffer): boolean => isCompressed(body) || body.readUInt8() % 16 === 8;

/** Servers mix up the names of gzip and zlib. */
function byContent(body: Buffer, maxOutputLength: number): Buffer {
  if (isCompressed(body)) return decompressWhole(body, maxOutputLength, { finishFlush, onRest: () => undefined });
  return inflateSync(body, { maxOutputLength, finishFlush });
}
