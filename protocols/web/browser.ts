import { createRequire } from 'node:module';
import { LRUCache } from 'lru-cache';
import { ROBOT_NAME } from './polite-client.js';
import { contentOf, headerOf, isPassing, isRedirect, PageError, type Reply, type Transport } from './reply.js';
import { resolveUrl, type Site } from './site.js';

interface Robots {
  isDisallowed(url: string, robot: string): boolean | undefined;
  getCrawlDelay(robot: string): number | undefined;
}
// The package's own types describe an ES default export that it doesn't have.
const parseRobots = createRequire(import.meta.url)('robots-parser') as (url: string, text: string) => Robots;

/** RFC 9309 sets both: how much of robots.txt must be read, and how long it may be kept. */
const ROBOTS_BYTES = 512 * 1024;
const ROBOTS_LIFE_MS = 86_400_000;
/** Must exceed the concurrency, or a host's rules could be gone between two of its pages. */
const ROBOTS_KEPT = 512;

export interface Page {
  status: 'fetched';
  /** After redirects. */
  url: URL;
  content: Buffer;
  contentType: string;
}

/** `queued` is a page that an archive lacks: nothing is known of it yet. */
export interface NoPage {
  status: 'missing' | 'forbidden' | 'queued';
  reason: string;
}

export interface BrowserLimits {
  maxRedirects: number;
  maxPageBytes: number;
}

export const DISALLOWED: NoPage = { status: 'forbidden', reason: 'robots.txt forbids it' };

/** Opens pages of one site. It follows redirects, never off the site nor to what robots.txt forbids. */
export class Browser {
  private readonly robots = new LRUCache<string, Promise<Robots>>({ max: ROBOTS_KEPT, ttl: ROBOTS_LIFE_MS });

  constructor(
    private readonly site: Site,
    private readonly transport: Transport,
    private readonly limits: BrowserLimits,
  ) {}

  /** Throws a `PageError` when the site gives no verdict on the page. */
  open(url: URL): Promise<Page | NoPage> {
    return this.follow(url, true);
  }

  async allows(url: URL): Promise<boolean> {
    return !(await this.robotsOf(url.origin)).isDisallowed(url.href, ROBOT_NAME);
  }

  private async follow(first: URL, obeysRobots: boolean): Promise<Page | NoPage> {
    const { maxRedirects, maxPageBytes } = this.limits;
    // A URL may come twice: a redirect can set a cookie and lead back to itself.
    for (let url = first, redirects = 0; redirects <= maxRedirects; redirects++) {
      if (!this.site.contains(url)) return { status: 'forbidden', reason: `it leads off the site, to ${url.href}` };
      const robots = obeysRobots ? await this.robotsOf(url.origin) : undefined;
      if (robots?.isDisallowed(url.href, ROBOT_NAME)) return DISALLOWED;
      const reply = await this.transport.get(url, (robots?.getCrawlDelay(ROBOT_NAME) ?? 0) * 1000);
      if (!reply) return { status: 'queued', reason: 'the archive lacks it' };
      const { status } = reply;
      if (status >= 200 && status < 300) {
        const contentType = headerOf(reply, 'content-type') ?? '';
        return { status: 'fetched', url, content: contentOf(reply, maxPageBytes), contentType };
      }
      const reason = `status ${status}`;
      if (status === 401 || status === 403 || status === 451) return { status: 'forbidden', reason };
      if (status === 404 || status === 410) return { status: 'missing', reason };
      // For robots.txt, every refusal but a passing one means that there are no rules.
      if (!obeysRobots && status >= 400 && !isPassing(status)) return { status: 'missing', reason };
      if (!isRedirect(status)) throw new PageError(reason);
      url = targetOf(reply, url);
    }
    if (!obeysRobots) return { status: 'missing', reason: 'endless redirects' };
    throw new PageError(`more than max_redirects (${maxRedirects}) redirects`);
  }

  private robotsOf(origin: string): Promise<Robots> {
    let robots = this.robots.get(origin);
    if (!robots) this.robots.set(origin, (robots = this.fetchRobots(origin)));
    return robots;
  }

  /** While the rules can't be had, nothing on their host is requested. */
  private async fetchRobots(origin: string): Promise<Robots> {
    const url = new URL('/robots.txt', origin);
    try {
      const page = await this.follow(url, false);
      return parseRobots(url.href, page.status === 'fetched' ? page.content.toString('utf8', 0, ROBOTS_BYTES) : '');
    } catch (error) {
      this.robots.delete(origin);
      throw error instanceof PageError ? new PageError(`can't read ${url.href}: ${error.message}`) : error;
    }
  }
}

function targetOf(redirect: Reply, from: URL): URL {
  // Sites put raw bytes in the header, and expect the same bytes back.
  const location = headerOf(redirect, 'location')?.replace(
    /[\x80-\xff]/g,
    (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  const target = location === undefined ? undefined : resolveUrl(location, from);
  if (!target) throw new PageError(`status ${redirect.status} without a usable Location`);
  return target;
}
