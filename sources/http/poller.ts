import { increasingTime } from '../../base/clock.js';
import { causeOf, WeirError } from '../../base/errors.js';
import { formatTime } from '../../base/time.js';
import { MissingFields } from '../../engine/missing-fields.js';
import type { Outlet } from '../../engine/source.js';
import type { Stage } from '../../engine/stage.js';
import type { Row } from '../../events/index.js';
import { rowMaker, timeFields, type RowMaker, type TimeOptions } from '../../events/read-back.js';
import type { Page } from '../../protocols/web/browser.js';
import { ROBOT_NAME } from '../../protocols/web/robots.js';
import type { Given } from '../../services/given.js';
import { fetchPageWith } from '../../services/pages.js';
import { targetOf, withoutTarget, type WebOptions } from '../../services/web-options.js';
import { listingOf } from './items.js';
import { newItems, type NewItem } from './new-items.js';

const MAX_ITEMS = 500_000;
const ROWS_PER_DELIVERY = 100;
const HEADERS = {
  'user-agent': `${ROBOT_NAME}/0.1 (feed reader; obeys robots.txt)`,
  accept: 'application/rss+xml, application/atom+xml, application/feed+json, application/json, */*;q=0.1',
};

export type Version = Pick<Page, 'etag' | 'lastModified'>;

interface PollOptions extends WebOptions, TimeOptions {
  items?: string | undefined;
  key?: string[] | undefined;
  max_page_size: number;
}

/** Asks one URL for what is new. */
export class Poller {
  /** Of the last reply that was delivered. The saved one lags until that is committed. */
  private version: Version | undefined;
  private readonly now: () => number;
  private readonly makeRow: RowMaker;

  constructor(
    private readonly options: PollOptions,
    private readonly given: Given<Version>,
    private readonly outlet: Outlet<Row>,
    private readonly stage: Stage,
  ) {
    this.version = given.mark;
    this.now = increasingTime(stage.run.clock);
    this.makeRow = rowMaker(options);
  }

  /** Gives the reason if the reply could not be had or read. */
  async poll(): Promise<string | undefined> {
    try {
      const page = await this.fetch();
      if (!page.isUnchanged) await this.deliver(page);
      return undefined;
    } catch (error) {
      if (error instanceof WeirError) throw error;
      return withoutTarget(causeOf(error), targetOf(this.options));
    }
  }

  private async fetch(): Promise<Page> {
    const { url, headers } = targetOf(this.options);
    const { timeout, max_page_size } = this.options;
    const { etag, lastModified } = this.version ?? {};
    const conditions = {
      ...(etag && { 'if-none-match': etag }),
      ...(lastModified && { 'if-modified-since': lastModified }),
    };
    const limits = { timeout: `${timeout}ms`, max_page_size: Math.floor(max_page_size) };
    const page = await fetchPageWith({ ...HEADERS, ...headers, ...conditions }, this.stage, url, limits);
    if (page.status !== 'fetched') throw new Error(page.reason);
    return page;
  }

  private async deliver(page: Page): Promise<void> {
    const { given, outlet, stage, options } = this;
    const listing = listingOf(page, options.items);
    if (listing.items.length > MAX_ITEMS)
      throw new Error(`the reply has more than ${MAX_ITEMS.toLocaleString('en')} items`);
    const fresh = newItems(listing, options.key, given);
    const missing = new MissingFields(timeFields(options), (message) => stage.warn(`time: ${message}`));
    for (let start = 0; start < fresh.length && !outlet.signal.aborted; start += ROWS_PER_DELIVERY) {
      const part = fresh.slice(start, start + ROWS_PER_DELIVERY);
      const rows = part.flatMap((item) => this.rowOf(item, listing.isFeed) ?? []);
      for (const row of rows) missing.see(row);
      await outlet.deliver(rows, () => given.commit(part.flatMap(({ keys }) => keys)));
    }
    missing.end();
    if (outlet.signal.aborted) return;
    const version = { etag: page.etag, lastModified: page.lastModified };
    // Saved last: with this version, the server would not send the items again.
    await outlet.deliver([], () => given.commit([], version));
    this.version = version;
  }

  /** An item whose time can't be read goes to the dead letters, and so counts as given. */
  private rowOf({ item, key }: NewItem, isFeed: boolean): Row | undefined {
    try {
      const row = this.makeRow(item, this.now, key);
      if (isFeed) item.time ??= formatTime(row.time);
      return row;
    } catch (error) {
      this.stage.in++;
      this.stage.fail(JSON.stringify(item), `an item of ${String(this.options.url)}: ${causeOf(error)}`);
      return undefined;
    }
  }
}
