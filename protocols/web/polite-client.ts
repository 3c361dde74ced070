import { sleep, type Clock } from '../../base/clock.js';
import { Connections, type ConnectionLimits } from './connections.js';
import { Cookies } from './cookies.js';
import { RequestSpacing } from './request-spacing.js';
import { isPassing, PageError, SentAwayError, type Reply, type RequestOptions, type Transport } from './reply.js';
import { ROBOT_NAME } from './robots.js';
import { UrlKeys } from './url-keys.js';
import { quotaWait, retryAfter } from './waits.js';

/** All that a recording shows of a request: the user's own headers may hold secrets. */
const STANDARD_HEADERS = {
  'user-agent': `${ROBOT_NAME}/0.1 (friend-graph crawler; obeys robots.txt)`,
  accept: 'text/html, application/xhtml+xml, */*;q=0.1',
  'accept-encoding': 'gzip, br',
};
const FIRST_BACK_OFF_MS = 500;
const LONGEST_BACK_OFF_MS = 600_000;
/** A wait that the site names costs no retry, this many times for one URL. */
const FREE_WAITS = 8;
const LONGEST_WAIT_MS = 86_400_000;

export interface ExchangeLog {
  exchange(url: URL, requestHeaders: Record<string, string>, reply: Reply): void;
  failure(url: URL, reason: string): void;
}

export interface PoliteOptions extends ConnectionLimits {
  /** Milliseconds between requests. */
  delay: number;
  retries: number;
  /** The user's own, which may be secret. Names in lower case. */
  headers: Record<string, string>;
  /** In place of HTML. */
  accept?: string | undefined;
  /** To share the pace with other clients of the same host. */
  spacing?: RequestSpacing | undefined;
  keys?: UrlKeys | undefined;
  recorder?: ExchangeLog | undefined;
  clock: Clock;
  signal: AbortSignal;
  /** Told of each wait that the site causes. `isDown` if it says that it is out of order until then. */
  onWait(url: URL, reason: string, ms: number, isDown?: boolean): void;
}

/** Requests to one site: paced, with its cookies, and repeated with back-off while it has trouble. */
export class PoliteClient implements Transport {
  private readonly connections: Connections;
  private readonly spacing: RequestSpacing;
  private readonly cookies: Cookies;
  private readonly ownHeaders: Record<string, string>;
  private readonly keys: UrlKeys;

  constructor(private readonly options: PoliteOptions) {
    const { cookie = '', ...headers } = options.headers;
    this.connections = new Connections(options, options.clock);
    this.spacing = options.spacing ?? new RequestSpacing(options.clock, options.signal);
    this.cookies = new Cookies(cookie);
    this.ownHeaders = headers;
    this.keys = options.keys ?? new UrlKeys();
    options.signal.addEventListener('abort', () => this.connections.abortAll());
  }

  /** Gives the last reply, whatever its status. Throws a `PageError` if there was none. */
  async get(url: URL, crawlDelay = 0, request: RequestOptions = {}): Promise<Reply> {
    const { delay, concurrency, clock, signal, recorder } = this.options;
    const retries = request.isTriedOnce ? 0 : this.options.retries;
    if (crawlDelay > LONGEST_WAIT_MS) throw new SentAwayError(`${url.host} has a Crawl-delay of more than a day`);
    const interval = Math.max(delay * (request.delayFactor ?? 1), crawlDelay);
    for (let failures = 0, freeWaits = FREE_WAITS; ;) {
      const result = await this.attempt(url, interval, request);
      const reply = result instanceof PageError ? undefined : result;
      // The requests under way may use up what is left.
      const renewal = reply && quotaWait(reply, concurrency, clock.now());
      if (reply && !isPassing(reply.status)) {
        if (renewal) this.awaitQuota(url, renewal);
        return reply;
      }

      const asked = (reply && retryAfter(reply, clock.now())) ?? renewal;
      refuseLongWait(url, asked ?? 0);
      const backOff = Math.min(Math.max(2 * interval, FIRST_BACK_OFF_MS) * 2 ** failures, LONGEST_BACK_OFF_MS);
      const wait = Math.max(asked ?? 0, backOff);
      // These two are about us, not about one page, so every request waits.
      if (asked !== undefined || reply?.status === 429) this.spacing.pause(wait);
      const hopeless = result instanceof PageError && !result.passing;
      const isFree = asked !== undefined && retries > 0 && freeWaits-- > 0;
      if (hopeless || (!isFree && failures++ >= retries)) {
        if (!(result instanceof PageError)) return result;
        recorder?.failure(url, result.message);
        throw result;
      }
      const reason = result instanceof PageError ? result.message : `status ${result.status}`;
      this.options.onWait(url, reason, wait, asked !== undefined && reply?.status !== 429);
      await sleep(clock, wait, signal);
    }
  }

  close(): Promise<void> {
    return this.connections.close();
  }

  private awaitQuota(url: URL, ms: number): void {
    refuseLongWait(url, ms);
    this.spacing.pause(ms);
    this.options.onWait(url, "the site's rate limit is used up", ms);
  }

  private async attempt(
    url: URL,
    interval: number,
    { isAnonymous, headers: own }: RequestOptions,
  ): Promise<Reply | PageError> {
    const { signal, recorder, maxPageBytes, accept = STANDARD_HEADERS.accept } = this.options;
    await this.spacing.turn(interval);
    signal.throwIfAborted();
    const target = isAnonymous ? url : this.keys.reveal(url);
    const cookie = this.cookies.headerFor(target, !isAnonymous);
    const headers = {
      ...STANDARD_HEADERS,
      accept,
      ...(!isAnonymous && this.ownHeaders),
      ...(cookie && { cookie }),
      ...own,
    };
    const result = await this.connections.get(target, headers).catch((error: PageError) => error);
    signal.throwIfAborted();
    this.spacing.noteActivity();
    if (result instanceof PageError) return result;
    this.cookies.accept(target, result.headers['set-cookie']);
    const reply = this.keys.hideIn(result, maxPageBytes);
    recorder?.exchange(url, STANDARD_HEADERS, reply);
    return reply;
  }
}

function refuseLongWait({ host }: URL, ms: number): void {
  if (ms <= LONGEST_WAIT_MS) return;
  throw new SentAwayError(`${host} asks for no requests in the next ${Math.round(ms / 3_600_000)} hours`);
}
