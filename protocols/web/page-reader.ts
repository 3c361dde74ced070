import LinkHeader from 'http-link-header';
import type { Page } from './browser.js';
import { htmlFormat } from './html-format.js';
import { jsonFormat } from './json-format.js';
import { tidyName } from './names.js';
import type { PageFormat, Scope } from './page-format.js';
import { PageError } from './reply.js';
import { scriptText } from './script-json.js';
import { resolveUrl } from './site.js';
import { withinTimeLimit } from './time-limit.js';

/** Of all that is taken from a page. Entries within one another could repeat its text without end. */
const MAX_TEXT_LENGTH = 64 * 2 ** 20;

/** What pages of any list have in common. */
export interface ListLayout {
  format?: 'html' | 'json' | undefined;
  /** A CSS selector of the element that has the page's JSON. The other selectors are then JSONPath. */
  script?: string | undefined;
  encoding?: string | undefined;
  next?: string | undefined;
  /** The query parameter that takes what `next` selects. */
  cursor?: string | undefined;
}

export type Select<Result> = (scope: Scope) => Result;

/** Parses pages of one layout within the limits on time and text, and finds the page after each. */
export class PageReader {
  readonly format: PageFormat;
  private readonly selectNext: Select<Scope[]>;
  private textLength = 0;

  constructor(private readonly layout: ListLayout) {
    const { format, script, encoding } = layout;
    const chosen =
      script || format === 'json'
        ? jsonFormat(encoding, script ? scriptText(script, encoding) : undefined)
        : htmlFormat(encoding);
    // A format's selectors are only ever given the scopes that it made itself.
    this.format = chosen as unknown as PageFormat;
    this.selectNext = this.compileAll(layout.next);
  }

  /** Without a selector, nothing matches. */
  compileAll(selector: string | undefined): Select<Scope[]> {
    return selector ? this.format.compileAll(selector) : () => [];
  }

  /** Gives what `use` makes of the whole page. Throws a `PageError` for a page that can't be read. */
  read<Result>(page: Page, use: (whole: Scope) => Result): Result {
    this.textLength = 0;
    const { length } = page.content;
    try {
      const whole = withinTimeLimit(length, 0, () => this.format.parse(page));
      return withinTimeLimit(length, this.format.countParts(whole, page), () => use(whole));
    } catch (error) {
      if (error instanceof PageError) throw error;
      // The libraries throw on a charset that they lack, and overflow the stack on a deep tree.
      throw new PageError(`can't read it as ${this.format.name}: ${(error as Error).message}`);
    }
  }

  nextOf(page: Page, whole: Scope): URL | undefined {
    const { next, cursor } = this.layout;
    if (!next) return this.format.name === 'JSON' ? nextInHeader(page) : undefined;
    const matches = this.selectNext(whole);
    if (!cursor) return firstLink(matches);
    const value = matches[0]?.text()?.trim();
    return value ? withParameter(page.url, cursor, value) : undefined;
  }

  /** Text as a browser shows it. */
  tidy(text: string, longest = Infinity): string {
    if ((this.textLength += text.length) > MAX_TEXT_LENGTH) throw new PageError('its entries hold too much text');
    // A copy, since a slice of the page's text would keep all of it in memory.
    return Buffer.from(tidyName(text).slice(0, longest)).toString();
  }
}

export function nextInHeader({ link, url }: Page): URL | undefined {
  const uri = link ? LinkHeader.parse(link).rel('next')[0]?.uri : undefined;
  return uri === undefined ? undefined : resolveUrl(uri, url);
}

export const firstLink = (scopes: readonly Scope[]): URL | undefined =>
  scopes.map((scope) => scope.link()).find((to) => to?.protocol.startsWith('http'));

/** The other parameters keep their spelling, which `searchParams` would change. */
export function withParameter(url: URL, name: string, value: string): URL {
  const changed = new URL(url);
  const others = url.search
    .slice(1)
    .split('&')
    .filter((pair) => pair && !new URLSearchParams(pair).has(name));
  changed.search = [...others, `${encodeURIComponent(name)}=${encodeURIComponent(value)}`].join('&');
  return changed;
}
