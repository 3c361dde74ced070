import { unescape } from 'node:querystring';
import type { Stage } from '../../engine/stage.js';
import { Browser, DISALLOWED, type Page } from '../../protocols/web/browser.js';
import { friendPageReading } from '../../protocols/web/friend-page-task.js';
import type { FriendPage } from '../../protocols/web/friend-page.js';
import { NotJsonError } from '../../protocols/web/json-format.js';
import { nameKey } from '../../protocols/web/names.js';
import { PageError, type Transport } from '../../protocols/web/reply.js';
import type { Site } from '../../protocols/web/site.js';
import type { UrlKeys } from '../../protocols/web/url-keys.js';
import { isJson, keysOf, layoutOf, type FriendsOptions } from './options.js';
import type { SavedPage } from './saved-pages.js';

interface PageOutcome {
  content: Omit<SavedPage, 'user' | 'number' | 'time'>;
  /** Whether the site answered, if only with a refusal. */
  isAnswer: boolean;
  /** Where it redirected to, without the query, if that address is not this user's own. */
  ledTo?: string | undefined;
  /** Why an answer has no friends, for a message. */
  whyEmpty?: string | undefined;
}

/** Requests overlap and overtake each other. These numbers tell which surely came after which. */
export interface Turns {
  askedAt: number;
  answeredAt: number;
}

export type FetchedPage = PageOutcome & Turns;

export interface PageRequest {
  /** Without it, it is the user's first page. */
  address?: string | undefined;
  isTriedOnce?: boolean;
}

type Opened = FetchedPage['content'] & Pick<FriendPage, 'refresh'> & { at: URL; whyEmpty?: string | undefined };

/** Gets single pages of friend lists from the site, or from its archive. */
export class PageFetcher {
  private readonly browser: Browser;
  private readonly readPage: (page: Page) => Promise<FriendPage>;
  private readonly keys: UrlKeys;
  private turn = 0;

  constructor(
    private readonly options: FriendsOptions,
    private readonly site: Site,
    transport: Transport,
    private readonly stage: Stage,
  ) {
    const { max_redirects: maxRedirects, max_page_size: maxPageBytes, missing_statuses: missingStatuses } = options;
    this.browser = new Browser(site, transport, { maxRedirects, maxPageBytes, missingStatuses });
    this.keys = keysOf(options);
    this.readPage = friendPageReading(site, layoutOf(options));
  }

  async fetch(name: string, request: PageRequest = {}): Promise<FetchedPage> {
    const askedAt = ++this.turn;
    const outcome = await this.outcomeOf(name, request);
    return { ...outcome, askedAt, answeredAt: ++this.turn };
  }

  private async outcomeOf(name: string, request: PageRequest): Promise<PageOutcome> {
    const { address } = request;
    const unasked = (status: SavedPage['status'], reason: string): PageOutcome => ({
      content: { status, reason, friends: [] },
      isAnswer: false,
    });
    const url = address === undefined ? this.site.urlOf(name) : new URL(this.keys.hide(address));
    if (!url) return unasked('missing', 'no URL of the site can hold this name');
    try {
      // A page that shows a name in capitals is no way around a rule about that name.
      const key = nameKey(name, this.options.case_sensitive);
      const plain = address === undefined && key !== name ? this.site.urlOf(key) : undefined;
      if (plain && !(await this.browser.allows(plain))) return unasked(DISALLOWED.status, DISALLOWED.reason);
      return await this.open(name, url, request);
    } catch (error) {
      if (!(error instanceof PageError)) throw error;
      return unasked('failed', error.message);
    }
  }

  private async open(name: string, url: URL, { address, isTriedOnce }: PageRequest): Promise<PageOutcome> {
    const isFurtherPage = address !== undefined;
    const delayFactor = isFurtherPage ? this.options.next_delay_factor : 1;
    const home = this.site.urlOf(name);
    const opened = await this.browser.open(url, (page) => this.read(page), { home, delayFactor, isTriedOnce });
    const at = 'at' in opened ? opened.at : opened.url;
    const ledTo = at && withoutQuery(at) !== withoutQuery(url) && !isAbout(name, at) ? withoutQuery(at) : undefined;
    const { status, reason } = opened;
    const isRedirected = at !== undefined && at.href !== url.href && this.site.contains(at);
    const explained = (cause = ''): string => (isRedirected ? `${cause}, after a redirect to ${at.href}` : cause);
    if (!('at' in opened) || status !== 'fetched') {
      const fields = 'at' in opened ? opened.fields : undefined;
      const content = { status, reason: explained(reason), friends: [], fields };
      return { content, isAnswer: at !== undefined, ledTo, whyEmpty: content.reason };
    }
    const { friends, about, fields, next } = opened;
    const whyEmpty = friends.length === 0 ? explained(opened.whyEmpty) : undefined;
    const content: FetchedPage['content'] =
      isFurtherPage && ledTo && whyEmpty
        ? { status: 'missing', reason: whyEmpty, friends }
        : {
            status,
            friends,
            about,
            fields: isFurtherPage ? undefined : fields,
            ...(next && { url: opened.at.href, next }),
          };
    return { content, isAnswer: true, ledTo, whyEmpty };
  }

  private async read(page: Page): Promise<Opened> {
    const { options } = this;
    const nobody = { at: page.url, friends: [] };
    let found: FriendPage;
    try {
      found = await this.readPage(page);
    } catch (error) {
      if (error instanceof NotJsonError) return { ...nobody, status: 'failed', reason: error.message };
      throw error;
    }
    const { kind, nameless, fields, refresh } = found;
    const hint =
      options.format === 'html' && looksLikeJson(page) ? ' (the reply is JSON, which needs format=json)' : '';
    if (kind === 'hidden list') return { ...nobody, status: 'forbidden', reason: 'the list is hidden', fields };
    if (kind === 'no profile') {
      const reason = `the "page" selector (${options.page}) found nothing${hint}`;
      return { ...nobody, status: 'missing', reason, refresh };
    }
    if (nameless > 0) this.stage.drop('link without a name', nameless);
    const entries = isJson(options) ? 'entries' : 'links';
    const what = nameless > 0 ? `${entries} with no name in their ${options.name_from}` : `nothing${hint}`;
    const whyEmpty = `the "friend" selector (${options.friend}) found ${what}`;
    return { ...found, at: page.url, status: 'fetched', next: found.next?.href, whyEmpty };
  }
}

const withoutQuery = ({ origin, pathname }: URL): string => origin + pathname;

/** Whether the name is a whole part of the address. A login page's way back, as in `?back=/ann`, is not. */
function isAbout(name: string, { hostname, pathname, searchParams }: URL): boolean {
  const parts = [hostname.split('.')[0] ?? '', ...pathname.split('/').map((part) => unescape(part))];
  return [...parts, ...searchParams.values()].some((part) => nameKey(part) === nameKey(name));
}

function looksLikeJson({ contentType, content }: Page): boolean {
  return /json/i.test(contentType) || /^\s*[[{]/.test(content.toString('latin1', 0, 100));
}
