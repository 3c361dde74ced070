import type { Agent, Response } from 'undici';
import { sleep, type Clock } from '../base/clock.js';
import { readMoment } from '../base/time.js';
import { familyOf } from './endpoint.js';
import { FormatError } from './format-error.js';
import { Semaphore } from '../base/semaphore.js';
import { localAddressOf } from './peer/tcp.js';
import { readTorrentBytes } from './torrent-files.js';
import { dhtHashes, type TorrentDetails } from './torrent.js';

const PLACEHOLDERS = new Map<string, (infohash: string) => string>([
  ['{hash}', (hash) => hash],
  ['{first2}', (hash) => hash.slice(0, 2)],
  ['{last2}', (hash) => hash.slice(-2)],
  ['{HASH}', (hash) => hash.toUpperCase()],
  ['{FIRST2}', (hash) => hash.slice(0, 2).toUpperCase()],
  ['{LAST2}', (hash) => hash.slice(-2).toUpperCase()],
]);
const PLACEHOLDER = /\{[^{}]*\}/g;
const REQUESTS_AT_ONCE = 4;
const MAX_REDIRECTS = 3;
const [USUAL_REST_MS, LONGEST_REST_MS] = [60_000, 3_600_000];
const HEADERS = { 'user-agent': 'Weir', accept: 'application/x-bittorrent, */*' };

/** What is wrong with a cache's URL template, if anything. */
export function templateProblem(template: string): string | undefined {
  const unknown = template.match(PLACEHOLDER)?.find((name) => !PLACEHOLDERS.has(name));
  if (unknown) return `${unknown} is not one of ${[...PLACEHOLDERS.keys()].join(', ')}`;
  if (!/\{hash\}/i.test(template)) return 'expected a URL with {hash} or {HASH} in it';
  const text = expand(template, '0'.repeat(40));
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) return 'expected a URL that starts with http:// or https://';
  const { username, password } = new URL(text);
  return username || password ? 'a user name or password before the host is not supported' : undefined;
}

function expand(template: string, infohash: string): string {
  return template.replace(PLACEHOLDER, (name) => PLACEHOLDERS.get(name)?.(infohash) ?? name);
}

export interface CacheLimits {
  clock: Clock;
  perSecond: number;
  timeoutMs: number;
  maxBytes: number;
  /** The local address to connect from. It is asked for late, since the run's DHT source may set it. */
  host?(): string | undefined;
}

export type CacheAnswer =
  { details: TorrentDetails } | { reason: 'not in cache' | 'bad hash' | 'too large' | 'cache failed'; cause: string };

/** A web server that has .torrent files by their hashes. It is asked politely, and believed in nothing. */
export class TorrentCache {
  /** Only the host: the rest of a URL may hold a key. */
  readonly name: string;
  private readonly line = new Semaphore(1);
  private readonly requests = new Semaphore(REQUESTS_AT_ONCE);
  private agent: Agent | undefined;
  private waiting = 0;
  private nextRequest = 0;
  private restUntil = 0;

  constructor(
    private readonly template: string,
    private readonly limits: CacheLimits,
  ) {
    this.name = new URL(expand(template, '0'.repeat(40))).host;
  }

  /** About how long a new request would wait for its turn. */
  get backlogMs(): number {
    return (this.waiting * 1000) / this.limits.perSecond;
  }

  async get(infohash: string, signal: AbortSignal): Promise<CacheAnswer> {
    const { clock, timeoutMs } = this.limits;
    if (!(await this.awaitTurn(signal))) return { reason: 'cache failed', cause: 'it has asked for a rest' };
    const request = new AbortController();
    const abort = (): void => request.abort();
    const cancelTimer = clock.after(timeoutMs, abort);
    signal.addEventListener('abort', abort);
    try {
      return await this.download(infohash, request.signal);
    } catch (error) {
      // Caches answer a miss with a page and status 200.
      if (error instanceof FormatError) return { reason: 'not in cache', cause: `no torrent: ${error.message}` };
      const { message } = error instanceof Error && error.cause instanceof Error ? error.cause : (error as Error);
      return {
        reason: 'cache failed',
        cause: request.signal.aborted ? 'no whole answer in time' : message || 'no connection',
      };
    } finally {
      // This also drops a body that was not read.
      abort();
      cancelTimer();
      signal.removeEventListener('abort', abort);
      this.requests.give();
    }
  }

  close(): void {
    void this.agent?.destroy();
  }

  /** Takes one of `requests`, unless the cache is resting or `signal` aborts. */
  private async awaitTurn(signal: AbortSignal): Promise<boolean> {
    const { clock, perSecond } = this.limits;
    this.waiting++;
    const isFirst = await this.line.take(signal);
    try {
      if (!isFirst || clock.now() < this.restUntil) return false;
      if (clock.now() < this.nextRequest) await sleep(clock, this.nextRequest - clock.now(), signal);
      if (clock.now() < this.restUntil || !(await this.requests.take(signal))) return false;
      this.nextRequest = clock.now() + 1000 / perSecond;
      return true;
    } finally {
      this.waiting--;
      if (isFirst) this.line.give();
    }
  }

  private async download(infohash: string, signal: AbortSignal): Promise<CacheAnswer> {
    const { maxBytes } = this.limits;
    // Loaded only here, since most runs have no cache.
    const { Agent, fetch } = await import('undici');
    const localAddress = localAddressOf(this.limits.host?.());
    // Only addresses of the same family can be reached from it.
    const bound = localAddress === undefined ? {} : { localAddress, connect: { family: familyOf(localAddress) } };
    const dispatcher = (this.agent ??= new Agent(bound));
    const get = (url: URL): Promise<Response> =>
      fetch(url, { signal, dispatcher, headers: HEADERS, redirect: 'manual' });
    const response = await followWithinHost(new URL(expand(this.template, infohash)), get);
    const { status, body } = response;
    if (status === 404 || status === 410) return { reason: 'not in cache', cause: "it doesn't have the torrent" };
    if (status === 429 || status === 503) this.rest(response.headers.get('retry-after'));
    if (status !== 200 || !body) return { reason: 'cache failed', cause: `it answered with status ${status}` };
    const chunks: Uint8Array[] = [];
    let length = 0;
    for await (const chunk of body as AsyncIterable<Uint8Array>) {
      if ((length += chunk.length) > maxBytes) return { reason: 'too large', cause: `more than ${maxBytes} bytes` };
      chunks.push(chunk);
    }
    const details = await readTorrentBytes([Buffer.concat(chunks)], maxBytes);
    return dhtHashes(details).includes(infohash)
      ? { details }
      : { reason: 'bad hash', cause: 'it sent another torrent' };
  }

  private rest(retryAfter: string | null): void {
    const now = this.limits.clock.now();
    const asked = /^\d+$/.test(retryAfter ?? '')
      ? Number(retryAfter) * 1000
      : (readMoment(retryAfter) ?? NaN) / 1000 - now;
    this.restUntil = now + Math.min(Number.isNaN(asked) ? USUAL_REST_MS : asked, LONGEST_REST_MS);
  }
}

/** The user chose the host. A redirect elsewhere could lead into their own network. */
async function followWithinHost(url: URL, get: (url: URL) => Promise<Response>): Promise<Response> {
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await get(url);
    const location = response.headers.get('location');
    if (location === null || response.status < 300 || response.status > 399) return response;
    await response.body?.cancel();
    const next = new URL(location, url);
    const isUpgrade = next.hostname === url.hostname && next.protocol === 'https:' && next.port === '';
    if (next.origin !== url.origin && !isUpgrade)
      throw new Error(`it redirects to ${next.host}, which is not followed`);
    url = next;
  }
  throw new Error(`it redirects more than ${MAX_REDIRECTS} times`);
}
