import type { User } from '../../events/index.js';
import type { Stage } from '../../engine/stage.js';
import { Browser, DISALLOWED } from '../../protocols/web/browser.js';
import { FriendPageReader } from '../../protocols/web/friend-page.js';
import { nameKey } from '../../protocols/web/names.js';
import { PageError, type Transport } from '../../protocols/web/reply.js';
import type { Site } from '../../protocols/web/site.js';
import type { FriendsOptions } from './options.js';
import type { SavedPage, SavedPages } from './saved-pages.js';

const MAX_FRIENDS = 1_000_000;
/** Some sites offer a next page for ever. After this many in a row with no new name, the list is over. */
const MAX_BARREN_PAGES = 3;

export interface FriendList {
  status: User['status'];
  /** In page order, each once. */
  friends: string[];
  /** Why the user has no list or, for a fetched one, why it was cut short. */
  reason?: string | undefined;
}

type PageContent = Omit<SavedPage, 'user' | 'number' | 'time'>;

/** Gives each user's whole list, from saved pages where there are any, and otherwise from the site. */
export class FriendLists {
  /** Whether the `next` selector has matched on any page. */
  hasSeenNext = false;
  private readonly browser: Browser;
  private readonly reader: FriendPageReader;

  constructor(
    private readonly options: FriendsOptions,
    private readonly site: Site,
    transport: Transport,
    private readonly saved: SavedPages | undefined,
    private readonly stage: Stage,
  ) {
    const {
      max_redirects: maxRedirects,
      max_page_size: maxPageBytes,
      page,
      friend,
      next,
      name_from: nameFrom,
    } = options;
    this.browser = new Browser(site, transport, { maxRedirects, maxPageBytes });
    this.reader = new FriendPageReader(site, { page, friend, next, nameFrom });
  }

  stateOf(key: string): 'saved' | 'stale' | undefined {
    return this.saved?.stateOf(key);
  }

  async read(name: string): Promise<FriendList> {
    try {
      return await this.readPages(name);
    } catch (error) {
      if (!(error instanceof PageError)) throw error;
      this.markFailed(name);
      return { status: 'failed', friends: [], reason: error.message };
    }
  }

  /** Has the next run start this user's list anew: the link to a further page may not have lasted. */
  markFailed(name: string): void {
    this.save(name, 1, { status: 'failed', friends: [] });
  }

  private async readPages(name: string): Promise<FriendList> {
    const key = this.keyOf(name);
    let earlier = this.saved?.get(key, 1);
    let page = earlier ?? this.save(name, 1, await this.fetchFirst(name));
    if (page.status !== 'fetched') return { status: page.status, friends: [], reason: page.reason };

    const friends = new Map<string, string>();
    const visited = new Set<string | undefined>();
    const list = (reason?: string): FriendList => ({ status: 'fetched', friends: [...friends.values()], reason });
    for (let number = 2, barren = 0; ; number++) {
      const before = friends.size;
      for (const friend of page.friends) if (!friends.has(this.keyOf(friend))) friends.set(this.keyOf(friend), friend);
      barren = friends.size > before ? 0 : barren + 1;
      const { next } = page;
      if (next === undefined) return list();
      this.hasSeenNext = true;
      if (visited.add(page.url).has(next) || barren === MAX_BARREN_PAGES) return list();
      if (number > this.options.max_pages) return list(`it has more than max_pages (${this.options.max_pages}) pages`);
      if (friends.size >= MAX_FRIENDS) return list(`it has more than ${MAX_FRIENDS} names`);
      visited.add(next);
      // Once one page is new, the saved ones after it may belong to an older list.
      earlier &&= this.saved?.get(key, number);
      page = earlier ?? this.save(name, number, await this.fetch(new URL(next)));
      if (page.status !== 'fetched') return list(`page ${number}: ${page.reason}`);
    }
  }

  private async fetchFirst(name: string): Promise<PageContent> {
    const url = this.site.urlOf(name);
    if (!url) return { status: 'missing', friends: [], reason: 'no URL of the site can hold this name' };
    // A page that shows a name in capitals is no way around a rule about that name.
    const plain = this.keyOf(name) === name ? undefined : this.site.urlOf(this.keyOf(name));
    if (plain && !(await this.browser.allows(plain))) return { ...DISALLOWED, friends: [] };
    return this.fetch(url);
  }

  private async fetch(url: URL): Promise<PageContent> {
    const page = await this.browser.open(url);
    if (page.status !== 'fetched') return { ...page, friends: [] };
    const found = this.reader.read(page);
    if (!found)
      return { status: 'missing', friends: [], reason: `the "page" selector (${this.options.page}) found nothing` };
    const { friends, nameless, next } = found;
    if (nameless > 0) this.stage.drop('link without a name', nameless);
    return { status: 'fetched', friends, ...(next && { url: page.url.href, next: next.href }) };
  }

  private save(name: string, number: number, content: PageContent): PageContent {
    this.saved?.add({ user: this.keyOf(name), number, time: this.stage.run.clock.now(), ...content });
    return content;
  }

  private keyOf(name: string): string {
    return nameKey(name, this.options.case_sensitive);
  }
}
