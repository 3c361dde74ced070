import { hash } from 'node:crypto';
import { causeOf, WeirError } from '../../base/errors.js';
import { formatTime } from '../../base/time.js';
import { MissingFields } from '../../engine/missing-fields.js';
import type { Outlet } from '../../engine/source.js';
import type { Stage } from '../../engine/stage.js';
import type { Row } from '../../events/index.js';
import { rowMaker, timeFields, type RowMaker } from '../../events/read-back.js';
import type { NoPage, Page } from '../../protocols/web/browser.js';
import { ROBOT_NAME } from '../../protocols/web/robots.js';
import type { Given } from '../../services/given.js';
import { targetOf, withoutTarget, type Target } from '../../services/web-options.js';
import { ItemReader, type Listing } from './items.js';
import { keepRecent, newItems, type NewItem } from './new-items.js';
import type { HttpOptions } from './options.js';
import type { Pages } from './pages.js';

const MAX_ITEMS = 500_000;
const ROWS_PER_DELIVERY = 100;
/** Some sites offer a next page for ever. After this many in a row without items, the list is over. */
const MAX_EMPTY_PAGES = 3;
const USER_AGENT = `${ROBOT_NAME}/0.1 (feed reader; obeys robots.txt)`;
const FEEDS = 'application/rss+xml, application/atom+xml, application/feed+json, application/json, */*;q=0.1';

/** What is known from the last poll. The first page's version is kept only where it tells whether anything is new. */
export interface Mark extends Pick<Page, 'etag' | 'lastModified'> {
  /** It left no page unread. */
  isWhole?: boolean;
}

type Reading = Listing & Pick<Page, 'status' | 'etag' | 'lastModified' | 'isUnchanged'>;

/** Asks one URL, and the pages after it, for what is new. */
export class Poller {
  /** Of the last poll that was delivered. The saved one lags until that is committed. */
  private mark: Mark | undefined;
  private readonly target: Target;
  private readonly reader: ItemReader;
  private readonly makeRow: RowMaker;
  private readonly warned = new Set<string>();

  constructor(
    private readonly options: HttpOptions,
    private readonly pages: Pages,
    private readonly given: Given<Mark>,
    private readonly outlet: Outlet<Row>,
    private readonly stage: Stage,
  ) {
    // A recording must have the pages, and not only the word that they are unchanged.
    this.mark = given.mark && (stage.run.settings.record === undefined ? given.mark : {});
    this.target = targetOf(options);
    this.reader = new ItemReader(options);
    this.makeRow = rowMaker(options);
  }

  get hasWorked(): boolean {
    return this.mark !== undefined;
  }

  /** Gives the reason if a page could not be had or read. */
  async poll(): Promise<string | undefined> {
    const tally = { pages: 0, items: 0 };
    try {
      await this.readPages(tally);
      return undefined;
    } catch (error) {
      if (error instanceof WeirError) throw error;
      return `${tally.pages > 0 ? `page ${tally.pages + 1}: ` : ''}${withoutTarget(causeOf(error), this.target)}`;
    }
  }

  private async readPages(tally: { pages: number; items: number }): Promise<void> {
    const { options, outlet, given } = this;
    const last = this.mark?.isWhole ? this.mark : undefined;
    const first = await this.open(this.target.url, last);
    if (first.status !== 'fetched') throw new Error(first.reason);
    if (first.isUnchanged) return;
    if (first.items.length === 0 && options.format === 'html') this.warnOnce(`items: nothing on the page matches`);
    if (first.signOfMore && options.max_pages > 1) {
      const advice = 'Lead there with "next" and "cursor", or "page_parameter", or give "max_pages: 1"';
      this.warnOnce(`${first.signOfMore} tells of further pages, but has no link to them. ${advice}`);
    }
    const isWithoutFurther = !first.next || options.max_pages === 1;
    // Should a later page fail, the next poll must not take the known items of this one for the end.
    if (!isWithoutFurther) await this.note({});

    const seen = new Set<string>();
    let emptyPages = 0;
    for (let page: Reading | undefined = first; page && !outlet.signal.aborted;) {
      // A server that ignores a parameter gives the same page for ever, and links may lead in a circle.
      const digest = hash('sha1', JSON.stringify(page.items));
      emptyPages = page.items.length > 0 ? 0 : emptyPages + 1;
      if (emptyPages === MAX_EMPTY_PAGES || (emptyPages === 0 && seen.has(digest))) break;
      seen.add(digest);
      if ((tally.items += page.items.length) > MAX_ITEMS)
        throw new Error(`it has more than ${MAX_ITEMS.toLocaleString('en')} items`);
      const isKnown = (await this.deliver(page)) === 0 && emptyPages === 0;
      tally.pages++;
      if (isKnown && options.stop_at_known && last) break;
      page = page.next && (await this.openNext(page.next, tally.pages));
    }
    if (outlet.signal.aborted) return;
    keepRecent(given, tally.items, first, options.key);
    const { etag, lastModified } = first;
    // Saved last: with this version, the server would not send the items again.
    await this.note({ isWhole: true, ...((isWithoutFurther || options.stop_at_known) && { etag, lastModified }) });
  }

  /** Nothing, if the list ends here. */
  private async openNext(url: URL, pagesRead: number): Promise<Reading | undefined> {
    const { max_pages, page_parameter } = this.options;
    if (pagesRead === max_pages) {
      if (max_pages > 1) this.warnOnce(`it has more than max_pages (${max_pages}) pages; the rest are not read`);
      return undefined;
    }
    const page = await this.open(url);
    if (page.status === 'fetched') return page;
    if (page.status === 'queued') return void this.warnOnce(`the recording lacks page ${pagesRead + 1}`);
    if (page.status === 'missing' && page_parameter) return undefined;
    throw new Error(page.reason);
  }

  private open(url: URL, { etag, lastModified }: Mark = {}): Promise<Reading | NoPage> {
    const { format, script } = this.options;
    const headers = {
      'user-agent': USER_AGENT,
      ...(format !== 'html' && !script && { accept: format === 'json' ? 'application/json' : FEEDS }),
      ...this.target.headers,
      ...(etag && { 'if-none-match': etag }),
      ...(lastModified && { 'if-modified-since': lastModified }),
    };
    const read = (page: Page): Reading => ({ ...page, refresh: undefined, ...this.reader.read(page) });
    return this.pages.browser.open(url, read, { headers, home: this.target.url });
  }

  /** Gives the number of new items. */
  private async deliver(listing: Listing): Promise<number> {
    const { given, outlet, options } = this;
    const fresh = newItems(listing, options.key, given);
    const missing = new MissingFields(timeFields(options), (message) => this.warnOnce(`time: ${message}`));
    for (let start = 0; start < fresh.length && !outlet.signal.aborted; start += ROWS_PER_DELIVERY) {
      const part = fresh.slice(start, start + ROWS_PER_DELIVERY);
      const rows = part.flatMap((item) => this.rowOf(item, listing.isFeed) ?? []);
      for (const row of rows) missing.see(row);
      await outlet.deliver(rows, () => given.commit(part.flatMap(({ keys }) => keys)));
    }
    missing.end();
    return fresh.length;
  }

  private note(mark: Mark): Promise<void> {
    this.mark = mark;
    return this.outlet.deliver([], () => this.given.commit([], mark));
  }

  /** An item whose time can't be read goes to the dead letters, and so counts as given. */
  private rowOf({ item, key }: NewItem, isFeed: boolean): Row | undefined {
    try {
      const row = this.makeRow(item, this.pages.now, key);
      if (isFeed) item.time ??= formatTime(row.time);
      return row;
    } catch (error) {
      this.stage.in++;
      this.stage.fail(JSON.stringify(item), `an item of ${String(this.options.url)}: ${causeOf(error)}`);
      return undefined;
    }
  }

  private warnOnce(message: string): void {
    if (!this.warned.has(message)) this.stage.warn(withoutTarget(message, this.target));
    this.warned.add(message);
  }
}
