import { causeOf } from '../../base/errors.js';
import { isObject } from '../../base/json.js';
import type { Page } from '../../protocols/web/browser.js';
import { documentText } from '../../protocols/web/charset.js';
import type { Scope } from '../../protocols/web/page-format.js';
import { firstLink, nextInHeader, PageReader, withParameter, type Select } from '../../protocols/web/page-reader.js';
import { PageError } from '../../protocols/web/reply.js';
import { compileJsonPath } from '../../protocols/web/selectors.js';
import { mostPartsIn, withinTimeLimit } from '../../protocols/web/time-limit.js';
import { feedItems } from './feed.js';
import { pagingOf } from './json-paging.js';
import { isHtml, type HttpOptions } from './options.js';

export type Item = Record<string, unknown>;

export interface Listing {
  items: Item[];
  isFeed: boolean;
  next?: URL | undefined;
  /** A member of the JSON that tells of further pages, where there is no link to follow. */
  signOfMore?: string | undefined;
  /** Where a page without items sends its reader on to. */
  refresh?: URL | undefined;
}

/** Finds the items in a reply, and the way to further ones. */
export class ItemReader {
  private readonly pages: PageReader;
  private readonly itemsIn: Select<Scope[]>;
  private readonly fields: [string, Select<unknown>][] | undefined;
  private readonly markedNext: Select<Scope[]>;
  private readonly isHtml: boolean;

  constructor(private readonly options: HttpOptions) {
    const { items, fields } = options;
    this.isHtml = isHtml(options);
    const pages = (this.pages = new PageReader({ ...options, format: options.format ?? 'json' }));
    this.itemsIn = !this.isHtml ? this.compileJsonItems(items ?? '$') : pages.compileAll(items ?? 'html');
    this.fields = fields && Object.entries(fields).map(([name, one]) => [name, pages.format.compileValue(one)]);
    this.markedNext = pages.compileAll(this.isHtml ? 'a[rel~=next], link[rel~=next]' : undefined);
  }

  /** Throws with the cause in words. */
  read(page: Page): Listing {
    if (page.content.length === 0) return { items: [], isFeed: false };
    const { format, script, items, fields, encoding } = this.options;
    const mayBeFeed = !(format ?? script ?? items ?? fields);
    const text = mayBeFeed ? documentText(page, encoding).trim() : '';
    if (text.startsWith('<')) return withinTimeLimit(text.length, mostPartsIn(page.content), () => feedOf(text, page));
    return this.pages.read(page, (whole) => {
      const { value } = whole;
      if (mayBeFeed && isObject(value) && String(value.version).includes('jsonfeed.org')) return feedOf(value, page);
      const found = this.itemsIn(whole).map((scope) => this.itemOf(scope));
      const refresh = found.length === 0 ? this.pages.format.refreshOf(whole) : undefined;
      return { items: found, isFeed: false, refresh, ...this.wayOn(page, whole, found) };
    });
  }

  private itemOf(scope: Scope): Item {
    const { fields, isHtml, pages } = this;
    const tidy = (value: unknown): unknown =>
      isHtml && typeof value === 'string' ? pages.tidy(value) : (value ?? null);
    if (fields) return Object.fromEntries(fields.map(([name, select]) => [name, tidy(select(scope))]));
    if (isHtml) return { text: tidy(scope.text()), link: tidy(scope.link()?.href) };
    return isObject(scope.value) ? scope.value : { value: scope.value };
  }

  private wayOn(page: Page, whole: Scope, found: readonly Item[]): Pick<Listing, 'next' | 'signOfMore'> {
    const { next, page_parameter, items } = this.options;
    if (next) return { next: this.pages.nextOf(page, whole) };
    if (page_parameter) {
      const number = Number(page.url.searchParams.get(page_parameter) ?? 1);
      if (!Number.isInteger(number)) throw new PageError(`page_parameter: the URL's "${page_parameter}" is no number`);
      return { next: found.length > 0 ? withParameter(page.url, page_parameter, String(number + 1)) : undefined };
    }
    const linked = nextInHeader(page) ?? firstLink(this.markedNext(whole));
    // Without `items` the reply is the item, and its members say nothing of pages.
    const { link, sign } = linked || !items ? {} : pagingOf(whole.value);
    return { next: linked ?? (link === undefined ? undefined : whole.resolve(link)), signOfMore: sign };
  }

  /** A path to a list stands for its items. The list may be empty, but if it is missing, the path is wrong. */
  private compileJsonItems(selector: string): Select<Scope[]> {
    const container = compileJsonPath(selector.replace(/(?<!\.)(\[\*\]|\.\*)$/, ''));
    const isSingle = compileJsonPath(selector).singularQuery();
    const [matches, members] = [this.pages.compileAll(selector), this.pages.compileAll('$[*]')];
    return (whole) => {
      const { value } = whole;
      if (container.singularQuery() && !container.match(value as never)) {
        const has = isObject(value)
          ? `has ${Object.keys(value).slice(0, 20).join(', ') || 'no fields'}`
          : 'is no object';
        throw new PageError(`items: ${selector} is not in the reply, which ${has}`);
      }
      return matches(whole).flatMap((match) => (isSingle && Array.isArray(match.value) ? members(match) : match));
    };
  }
}

function feedOf(document: unknown, { url, contentType }: Page): Listing {
  try {
    return { items: feedItems(document, url), isFeed: true };
  } catch (error) {
    const hint = /html/i.test(contentType) ? '. For a web page, give the source "format: html"' : '';
    throw new PageError(
      `the reply (${contentType.split(';')[0] || 'of no type'}) is not a feed: ${causeOf(error)}${hint}`,
    );
  }
}
