import { LRUCache } from 'lru-cache';
import { contentOf, headerOf, isPassing, isRedirect, PageError } from './reply.js';
import type { Reply, RequestOptions, Transport } from './reply.js';
import { Robots } from './robots.js';
import { isSameHost, resolveUrl, type Site } from './site.js';

/** RFC 9309 sets both: how long robots.txt may be kept, and how many of its redirects must be followed. */
const ROBOTS_LIFE_MS = 86_400_000;
const ROBOTS_REDIRECTS = 5;
/** Must exceed the concurrency, or a host's rules could be gone between two of its pages. */
const ROBOTS_KEPT = 512;

export interface Page {
  status: 'fetched';
  /** After redirects. */
  url: URL;
  content: Buffer;
  contentType: string;
  /** The headers of these names. */
  link?: string | undefined;
  refresh?: string | undefined;
  etag?: string | undefined;
  lastModified?: string | undefined;
  /** The answer to a conditional request: there is no content, since the caller has it. */
  isUnchanged?: boolean;
}

/** `queued` is a page that an archive lacks: nothing is known of it yet. */
export interface NoPage {
  status: 'missing' | 'forbidden' | 'queued';
  reason: string;
  /** After redirects. Undefined if the site was never asked. */
  url?: URL | undefined;
}

export interface BrowserLimits {
  maxRedirects: number;
  maxPageBytes: number;
  /** The statuses that mean that there is no such page. */
  missingStatuses: readonly number[];
}

export const DISALLOWED: NoPage = { status: 'forbidden', reason: 'robots.txt forbids it' };

/** Opens pages of one site. It follows redirects, never off the site nor to what robots.txt forbids. */
export class Browser {
  private readonly robots = new LRUCache<string, Promise<Robots>>({ max: ROBOTS_KEPT, ttl: ROBOTS_LIFE_MS });

  constructor(
    private readonly site: Pick<Site, 'contains'>,
    private readonly transport: Transport,
    private readonly limits: BrowserLimits,
  ) {}

  /**
   * Gives what `read` makes of the page. A `refresh` in that is followed as a redirect is. Throws a `PageError` when
   * the site gives no verdict on the page. The user's secrets go only to the host of `home`.
   */
  async open<Reading extends { refresh?: URL | undefined }>(
    first: URL,
    read: (page: Page) => Reading | Promise<Reading>,
    { headers = {}, home = first, ...pace }: Omit<RequestOptions, 'isAnonymous'> & { home?: URL | undefined } = {},
  ): Promise<Reading | NoPage> {
    const isConditional = 'if-none-match' in headers || 'if-modified-since' in headers;
    const { maxRedirects, maxPageBytes, missingStatuses } = this.limits;
    // A URL may come twice: a redirect can set a cookie and lead back to itself.
    for (let url = first, redirects = 0; redirects <= maxRedirects; redirects++) {
      const led = { url: redirects > 0 ? url : undefined };
      if (!this.site.contains(url))
        return { status: 'forbidden', reason: `it leads off the site, to ${url.protocol}//${url.host}`, ...led };
      const robots = await this.robotsOf(url.origin, home);
      if (!robots.allows(url)) return { ...DISALLOWED, ...led };
      const reply = await this.transport.get(url, robots.crawlDelay, {
        ...pace,
        headers,
        isAnonymous: !isSameHost(url, home),
      });
      if (!reply) return { status: 'queued', reason: 'the archive lacks it' };
      const { status } = reply;
      const refusal = { reason: `status ${status}`, url };
      if (missingStatuses.includes(status)) return { status: 'missing', ...refusal };
      if (status === 401 || status === 403 || status === 451) return { status: 'forbidden', ...refusal };
      if (isSuccess(status) || (status === 304 && isConditional)) {
        const reading = await read(pageOf(url, reply, maxPageBytes));
        if (!reading.refresh?.protocol.startsWith('http')) return reading;
        url = reading.refresh;
      } else url = targetOf(reply, url);
    }
    throw new PageError(`more than max_redirects (${maxRedirects}) redirects`);
  }

  async allows(url: URL): Promise<boolean> {
    return (await this.robotsOf(url.origin, url)).allows(url);
  }

  /** While the rules can't be had, nothing on their host is requested. */
  private robotsOf(origin: string, home: URL): Promise<Robots> {
    let robots = this.robots.get(origin);
    if (robots) return robots;
    robots = this.fetchRobots(origin, home).catch((error: unknown) => {
      this.robots.delete(origin);
      throw error instanceof PageError ? new PageError(`can't read ${origin}/robots.txt: ${error.message}`) : error;
    });
    this.robots.set(origin, robots);
    return robots;
  }

  /** The one request that may leave the site: the rules are wherever their redirects lead. */
  private async fetchRobots(origin: string, home: URL): Promise<Robots> {
    const { maxRedirects, maxPageBytes } = this.limits;
    let url = new URL('/robots.txt', origin);
    for (let redirects = 0; redirects <= Math.max(maxRedirects, ROBOTS_REDIRECTS); redirects++) {
      if (!/^https?:$/.test(url.protocol))
        throw new PageError(`it leads to an address that starts with ${url.protocol}`);
      const reply = await this.transport.get(url, 0, { isAnonymous: !isSameHost(url, home) });
      // Every refusal but a passing one means that there are no rules.
      if (!reply || (reply.status >= 400 && !isPassing(reply.status))) break;
      if (isSuccess(reply.status)) return new Robots(origin, contentOf(reply, maxPageBytes));
      url = targetOf(reply, url);
    }
    return new Robots(origin);
  }
}

const isSuccess = (status: number): boolean => status >= 200 && status < 300;

function pageOf(url: URL, reply: Reply, maxBytes: number): Page {
  return {
    status: 'fetched',
    url,
    content: contentOf(reply, maxBytes),
    contentType: headerOf(reply, 'content-type') ?? '',
    link: reply.headers.link?.toString(),
    refresh: headerOf(reply, 'refresh'),
    etag: headerOf(reply, 'etag'),
    lastModified: headerOf(reply, 'last-modified'),
    isUnchanged: reply.status === 304,
  };
}

/** Where a redirect leads. Throws a `PageError` for any other reply. */
function targetOf(reply: Reply, from: URL): URL {
  if (!isRedirect(reply.status)) throw new PageError(`status ${reply.status}`);
  // Sites put raw bytes in the header, and expect the same bytes back.
  const location = headerOf(reply, 'location')?.replace(
    /[\x80-\xff]/g,
    (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  const target = location === undefined ? undefined : resolveUrl(location, from);
  if (!target) throw new PageError(`status ${reply.status} without a usable Location`);
  return target;
}
