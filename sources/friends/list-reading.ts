import type { User } from '../../events/friends.js';
import type { About } from '../../protocols/web/friend-page.js';
import { nameKey } from '../../protocols/web/names.js';
import type { FriendsOptions } from './options.js';
import type { SavedPage } from './saved-pages.js';

const MAX_FRIENDS = 1_000_000;
/** Some sites offer a next page for ever. After this many in a row with no new name, the list is over. */
const MAX_BARREN_PAGES = 3;

export interface Friend extends About {
  name: string;
}

type Change = NonNullable<User['changes']>[number];

/** One reading of a user's list, put together page by page. */
export class ListReading {
  status: User['status'] = 'queued';
  /** Why the user has no list or, for a fetched one, why it was cut short. */
  reason: string | undefined;
  /** By the key of the name, in page order. */
  readonly friends = new Map<string, Friend>();
  firstPage: SavedPage | undefined;
  /** The page that it needs next. */
  next: string | undefined;
  pageCount = 0;
  /** Whether a page after the first has brought new names. */
  spansPages = false;
  private barrenPages = 0;
  private readonly visited = new Set<string | undefined>();

  constructor(private readonly options: Pick<FriendsOptions, 'max_pages' | 'case_sensitive'>) {}

  /** Whether the site has said all that it will, which may be that there is no list. */
  get isAnswered(): boolean {
    return this.pageCount > 0 && this.next === undefined && this.status !== 'failed';
  }

  get isWhole(): boolean {
    return this.isAnswered && this.status === 'fetched' && this.reason === undefined;
  }

  /** Takes pages for as long as it needs more. */
  addAll(pages: readonly SavedPage[]): this {
    for (const page of pages) if (this.pageCount === 0 || this.next !== undefined) this.add(page);
    return this;
  }

  add(page: SavedPage): void {
    this.firstPage ??= page;
    this.next = undefined;
    if (++this.pageCount === 1 || page.status === 'failed') [this.status, this.reason] = [page.status, page.reason];
    else if (page.status !== 'fetched') this.reason = `page ${this.pageCount}: ${page.reason}`;
    if (page.status !== 'fetched') return;

    const before = this.friends.size;
    page.friends.forEach((name, at) => {
      const key = nameKey(name, this.options.case_sensitive);
      if (!this.friends.has(key)) this.friends.set(key, { name, ...page.about?.[at] });
    });
    this.spansPages ||= this.pageCount > 1 && this.friends.size > before;
    this.barrenPages = this.friends.size > before ? 0 : this.barrenPages + 1;
    if (page.next !== undefined) this.goOn(page.url, page.next);
  }

  /** Who has come and gone since an earlier reading. They take the time of this one. */
  changesSince(earlier: ListReading): Change[] {
    const time = new Date(this.firstPage?.time ?? 0).toISOString();
    const only = (one: ListReading, other: ListReading, change: Change['change']): Change[] =>
      [...one.friends]
        .filter(([key]) => !other.friends.has(key))
        .map(([, { name }]) => ({ friend: name, change, time }));
    return [...only(earlier, this, 'removed'), ...only(this, earlier, 'added')];
  }

  private goOn(from: string | undefined, next: string): void {
    const { max_pages } = this.options;
    if (this.visited.add(from).has(next) || this.barrenPages === MAX_BARREN_PAGES) return;
    if (this.pageCount >= max_pages) this.reason = `it has more than max_pages (${max_pages}) pages`;
    else if (this.friends.size >= MAX_FRIENDS) this.reason = `it has more than ${MAX_FRIENDS} names`;
    else this.visited.add((this.next = next));
  }
}
