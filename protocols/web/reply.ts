import { brotliDecompressSync, unzipSync } from 'node:zlib';

/** Names are in lower case. Values hold one character for each byte. */
export type Headers = Record<string, string | string[] | undefined>;

export interface Reply {
  status: number;
  headers: Headers;
  /** Still in its content encoding. */
  body: Buffer;
}

/** Where replies come from: the site itself, or an archive of it. */
export interface Transport {
  /** Undefined if an archive lacks the URL. `crawlDelay` is in milliseconds. */
  get(url: URL, crawlDelay: number): Promise<Reply | undefined>;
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

/** The body without its content encoding. */
export function contentOf(reply: Reply, maxBytes: number): Buffer {
  const encoding = headerOf(reply, 'content-encoding')?.toLowerCase() ?? '';
  if (!/gzip|deflate|^br$/.test(encoding) || reply.body.length === 0) return reply.body;
  const limits = { maxOutputLength: maxBytes };
  try {
    return encoding === 'br' ? brotliDecompressSync(reply.body, limits) : unzipSync(reply.body, limits);
  } catch (error) {
    throw error instanceof RangeError ? tooLarge(maxBytes) : new PageError(`the page is not valid ${encoding} data`);
  }
}
