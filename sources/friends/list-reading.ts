import type { User } from '../../events/friends.js';
import type { About } from '../../protocols/web/friend-page.js';
import { nameKey } from '../../protocols/web/names.js';
import { fallsShort, readCount } from './list-length.js';
import { isJson, type FriendsOptions } from './options.js';
import { isRefusal, type Announced, type SavedPage } from './saved-pages.js';

const MAX_FRIENDS = 1_000_000;
/**
 * Pages in a row with no new name, after which a list is cut. Some sites offer the next page number for ever, and each
 * of their lists costs this many requests. A new cursor says that there is more: an API may filter out many pages.
 */
const MAX_BARREN_PAGES = { numbered: 10, other: 100 };
const NUMBERS = /\b\d+\b/g;

export interface Friend extends About {
  name: string;
}

type Change = NonNullable<User['changes']>[number];

/** One reading of a user's list, put together page by page. */
export class ListReading {
  /** By the key of the name, in page order. */
  readonly friends = new Map<string, Friend>();
  firstPage: SavedPage | undefined;
  /** The page that it needs next. */
  next: string | undefined;
  pageCount = 0;
  /** Whether a page after the first has brought new names. */
  spansPages = false;
  /** Whether the site has withheld a further page. */
  isRefused = false;
  /** Why the pages stopped before the list's end. */
  private cut: string | undefined;
  /** The first page, or a later one that failed. */
  private verdict: Pick<SavedPage, 'status' | 'reason'> = { status: 'queued' };
  private barrenPages = 0;
  /** By how much the numbers in the last link rose. */
  private step: string | undefined;
  private readonly visited = new Set<string | undefined>();

  /** `announcedNow` stands in where the first page doesn't say what was announced at its time. */
  constructor(
    private readonly options: FriendsOptions,
    private readonly announcedNow: Announced | undefined,
  ) {}

  get status(): User['status'] {
    const { status } = this.verdict;
    return status === 'fetched' && this.reason !== undefined ? 'partial' : status;
  }

  /** Why the user has no list, or only a part of it. */
  get reason(): string | undefined {
    return this.verdict.status === 'fetched' ? (this.cut ?? this.shortfall) : this.verdict.reason;
  }

  get isCut(): boolean {
    return this.cut !== undefined;
  }

  /** Whether the site has said all that it will, which may be that there is no list. */
  get isAnswered(): boolean {
    return this.pageCount > 0 && this.next === undefined && this.verdict.status !== 'failed';
  }

  get isWhole(): boolean {
    return this.isAnswered && this.status === 'fetched';
  }

  /** The list's length in the site's own words. */
  get statedCount(): string | undefined {
    const { count_field: field } = this.options;
    return field ? (this.firstPage?.fields?.[field] ?? this.announced?.count) : undefined;
  }

  /** Takes pages for as long as it needs more. */
  addAll(pages: readonly SavedPage[]): this {
    for (const page of pages) if (this.pageCount === 0 || this.next !== undefined) this.add(page);
    return this;
  }

  add(page: SavedPage): void {
    this.firstPage ??= page;
    this.next = undefined;
    this.isRefused = isRefusal(page);
    if (++this.pageCount === 1 || page.status === 'failed') this.verdict = page;
    else if (page.status !== 'fetched') this.cut = `page ${this.pageCount}: ${page.reason}`;
    if (page.status !== 'fetched') return;

    const before = this.friends.size;
    page.friends.forEach((name, at) => {
      const key = nameKey(name, this.options.case_sensitive);
      if (!this.friends.has(key)) this.friends.set(key, { name, ...page.about?.[at] });
    });
    this.spansPages ||= this.pageCount > 1 && this.friends.size > before;
    this.barrenPages = this.friends.size > before ? 0 : this.barrenPages + 1;
    if (page.next !== undefined) this.goOn(page, page.next);
  }

  /** Who has come and gone since an earlier reading. They take the time of this one. */
  changesSince(earlier: ListReading): Change[] {
    const time = new Date(this.firstPage?.time ?? 0).toISOString();
    const only = (one: ListReading, other: ListReading, change: Change['change']): Change[] =>
      one
        .friendsBeyond(other)
        .map(({ name, fields }) => ({ friend: name, change, time, ...(fields?.handle && { handle: fields.handle }) }));
    return [...only(earlier, this, 'removed'), ...only(this, earlier, 'added')];
  }

  /** Those whom the other reading lacks. */
  friendsBeyond(other: ListReading): Friend[] {
    return [...this.friends].flatMap(([key, friend]) => (other.friends.has(key) ? [] : friend));
  }

  private get announced(): Announced | undefined {
    return this.firstPage?.announced ?? this.announcedNow;
  }

  private get shortfall(): string | undefined {
    if (this.announced?.partial) return 'the site has only a part of it';
    const [stated, { size }] = [readCount(this.statedCount), this.friends];
    return stated !== undefined && fallsShort(size, stated) ? `it has ${size} of ${stated} names` : undefined;
  }

  private goOn({ url = '', friends }: SavedPage, next: string): void {
    const { options, barrenPages } = this;
    if (this.visited.add(url).has(next)) {
      if (options.cursor && barrenPages > 0 && friends.length > 0)
        this.cut = `the site repeats a page, as if it ignored the parameter "${options.cursor}"`;
      return;
    }
    // A page number or an offset rises evenly, and a cursor that is a number doesn't.
    const [lastStep, step] = [this.step, stepBetween(url, next)];
    this.step = step;
    const risesEvenly = !options.cursor && step !== undefined && step === lastStep;
    // An empty page of an API is no sign of the end, but one that repeats the last is.
    const isNumbered = risesEvenly && (friends.length > 0 || !isJson(options));
    const isBarren = barrenPages >= MAX_BARREN_PAGES[isNumbered ? 'numbered' : 'other'];
    // Only the stated length can show that a list has ended while the site offers more.
    if (isBarren && this.friends.size >= (readCount(this.statedCount) ?? Infinity)) return;
    if (isBarren) this.cut = `${barrenPages} pages in a row have no new name`;
    else if (this.pageCount >= options.max_pages) this.cut = `it has more than max_pages (${options.max_pages}) pages`;
    else if (this.friends.size >= MAX_FRIENDS) this.cut = `it has more than ${MAX_FRIENDS} names`;
    else this.visited.add((this.next = next));
  }
}

/** The differences of their numbers, or undefined if the addresses differ in more than those. */
function stepBetween(url: string, next: string): string | undefined {
  if (url.replace(NUMBERS, '') !== next.replace(NUMBERS, '')) return undefined;
  const before = url.match(NUMBERS) ?? [];
  return (next.match(NUMBERS) ?? []).map((number, at) => BigInt(number) - BigInt(before[at] ?? 0)).join();
}
