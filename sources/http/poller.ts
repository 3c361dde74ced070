import { createHash } from 'node:crypto';
import { increasingTime } from '../../base/clock.js';
import { causeOf, WeirError } from '../../base/errors.js';
import { formatTime } from '../../base/time.js';
import type { Outlet } from '../../engine/source.js';
import type { Stage } from '../../engine/stage.js';
import type { Row } from '../../events/index.js';
import { rowOf } from '../../events/read-back.js';
import type { Page } from '../../protocols/web/browser.js';
import { ROBOT_NAME } from '../../protocols/web/robots.js';
import type { Given } from '../../services/given.js';
import { fetchPageWith } from '../../services/pages.js';
import { targetOf, withoutTarget, type WebOptions } from '../../services/web-options.js';
import { listingOf, type Item } from './items.js';

/** Items that have left the reply are remembered too, up to this many, since lists that rank let them come back. */
const MOST_REMEMBERED_BEYOND = 100_000;
const MAX_ITEMS = 500_000;
const ROWS_PER_DELIVERY = 100;
const HEADERS = {
  'user-agent': `${ROBOT_NAME}/0.1 (feed reader; obeys robots.txt)`,
  accept: 'application/rss+xml, application/atom+xml, application/feed+json, application/json, */*;q=0.1',
};

export type Version = Pick<Page, 'etag' | 'lastModified'>;

interface PollOptions extends WebOptions {
  items?: string | undefined;
  key?: string[] | undefined;
  max_page_size: number;
}

/** Asks one URL for what is new. */
export class Poller {
  /** Of the last reply that was delivered. The saved one lags until that is committed. */
  private version: Version | undefined;
  private readonly now: () => number;

  constructor(
    private readonly options: PollOptions,
    private readonly given: Given<Version>,
    private readonly outlet: Outlet<Row>,
    private readonly stage: Stage,
  ) {
    this.version = given.mark;
    this.now = increasingTime(stage.run.clock);
  }

  /** Gives the reason if the reply could not be had or read. */
  async poll(): Promise<string | undefined> {
    try {
      const page = await this.fetch();
      if (!page.isUnchanged)
        await this.deliver(this.rowsOf(page), { etag: page.etag, lastModified: page.lastModified });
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

  private rowsOf(page: Page): Row[] {
    const { items, isFeed } = listingOf(page, this.options.items);
    if (items.length > MAX_ITEMS) throw new Error(`the reply has more than ${MAX_ITEMS.toLocaleString('en')} items`);
    const fields = this.options.key ?? (isFeed ? ['id'] : []);
    const absent = fields.find((field) => items.length > 0 && !items.some((item) => Object.hasOwn(item, field)));
    if (absent)
      throw new Error(`key: no item has "${absent}"; the first has ${Object.keys(items[0] ?? {}).join(', ')}`);
    return items.map((item) => {
      const row = rowOf(item, this.now, keyOf(item, fields));
      if (isFeed) item.time ??= formatTime(row.time);
      return row;
    });
  }

  private async deliver(rows: readonly Row[], version: Version): Promise<void> {
    const { given, outlet } = this;
    const fresh = rows.filter(({ key }) => given.meet(key));
    given.keepLast(rows.length + MOST_REMEMBERED_BEYOND);
    for (let start = 0; start < fresh.length && !outlet.signal.aborted; start += ROWS_PER_DELIVERY) {
      const part = fresh.slice(start, start + ROWS_PER_DELIVERY);
      await outlet.deliver(part, () => given.commit(part.map(({ key }) => key)));
    }
    if (outlet.signal.aborted) return;
    // Saved last: with this version, the server would not send the items again.
    await outlet.deliver([], () => given.commit([], version));
    this.version = version;
  }
}

/** An item without the key's fields is known by all of its content. */
function keyOf(item: Item, fields: readonly string[]): string {
  const values = fields.map((field) => item[field] ?? null);
  if (values.every((value) => value === null)) return createHash('sha1').update(JSON.stringify(item)).digest('hex');
  return values.length === 1 && typeof values[0] === 'string'
    ? values[0]
    : JSON.stringify(values.length === 1 ? values[0] : values);
}
