import LinkHeader from 'http-link-header';
import type { Page } from './browser.js';
import { htmlFormat } from './html-format.js';
import { jsonFormat } from './json-format.js';
import { MAX_NAME_LENGTH, tidyName } from './names.js';
import type { PageFormat, Scope } from './page-format.js';
import { PageError } from './reply.js';
import { resolveUrl, type Site } from './site.js';
import { withinTimeLimit } from './time-limit.js';

/** A field is cut here. */
const MAX_FIELD_LENGTH = 10_000;
/** Of all names and fields on a page. Entries within one another could repeat its text without end. */
const MAX_TEXT_LENGTH = 64 * 2 ** 20;

export type Fields = Record<string, string>;

export interface PageLayout {
  format?: 'html' | 'json' | undefined;
  encoding?: string | undefined;
  /** Matches only on a real profile. Without it every page is one. */
  page?: string | undefined;
  private?: string | undefined;
  friend: string;
  /** `text`, `url`, or a selector within an entry. */
  nameFrom: string;
  next?: string | undefined;
  /** The query parameter that takes what `next` selects. */
  cursor?: string | undefined;
  fields?: Fields | undefined;
  friendFields?: Fields | undefined;
  friendPrivate?: string | undefined;
}

/** What a list says about one of its friends, beside the name. */
export interface About {
  fields?: Fields | undefined;
  /** The friend's own list is hidden. */
  hidden?: boolean | undefined;
}

export interface FriendPage {
  kind: 'list' | 'hidden list' | 'no profile';
  /** In page order, as spelt there. */
  friends: string[];
  /** For each of `friends`, if the layout asks for any. */
  about?: About[] | undefined;
  /** How many matches of the friend selector gave no name. */
  nameless: number;
  fields?: Fields | undefined;
  next?: URL | undefined;
  /** Where a page without friends sends its reader on to. */
  refresh?: URL | undefined;
}

type Select<Result> = (scope: Scope) => Result;

function formatOf({ format, encoding }: Pick<PageLayout, 'format' | 'encoding'>): PageFormat {
  // A format's selectors are only ever given the scopes that it made itself.
  return (format === 'json' ? jsonFormat(encoding) : htmlFormat(encoding)) as unknown as PageFormat;
}

/** Reads friend lists that share one layout. */
export class FriendPageReader {
  private readonly format: PageFormat;
  private readonly select: Record<'page' | 'private' | 'friend' | 'next' | 'friendPrivate', Select<Scope[]>>;
  private readonly selectName: Select<string | undefined> | undefined;
  private readonly fields: Select<Fields | undefined>;
  private readonly friendFields: Select<Fields | undefined>;
  private textLength = 0;

  constructor(
    private readonly site: Site,
    private readonly layout: PageLayout,
  ) {
    const format = (this.format = formatOf(layout));
    const all = (selector: string | undefined): Select<Scope[]> => (selector ? format.compileAll(selector) : () => []);
    this.select = {
      page: all(layout.page),
      private: all(layout.private),
      friend: all(layout.friend),
      next: all(layout.next),
      friendPrivate: all(layout.friendPrivate),
    };
    this.selectName = /^(text|url)$/.test(layout.nameFrom) ? undefined : format.compileText(layout.nameFrom);
    this.fields = this.compileFields(layout.fields);
    this.friendFields = this.compileFields(layout.friendFields);
  }

  /** Throws a `PageError` for a page that can't be read. */
  read(page: Page): FriendPage {
    this.textLength = 0;
    const { length } = page.content;
    try {
      const whole = withinTimeLimit(length, 0, () => this.format.parse(page));
      return withinTimeLimit(length, this.format.countParts(whole, page), () => {
        const found = this.readList(page, whole);
        return found.friends.length > 0 ? found : { ...found, refresh: this.format.refreshOf(whole) };
      });
    } catch (error) {
      if (error instanceof PageError) throw error;
      // The libraries throw on a charset that they lack, and overflow the stack on a deep tree.
      throw new PageError(`can't read it as ${this.format.name}: ${(error as Error).message}`);
    }
  }

  private readList(page: Page, whole: Scope): FriendPage {
    const { select, layout } = this;
    const nobody = { friends: [], nameless: 0 };
    if (select.private(whole).length > 0) return { kind: 'hidden list', ...nobody, fields: this.fields(whole) };
    if (layout.page && select.page(whole).length === 0) return { kind: 'no profile', ...nobody };

    const entries = select.friend(whole);
    const friends: string[] = [];
    const about: About[] | undefined = layout.friendFields || layout.friendPrivate ? [] : undefined;
    for (const entry of entries) {
      const name = this.tidy(this.nameOf(entry) ?? '');
      if (name.length === 0 || name.length > MAX_NAME_LENGTH) continue;
      friends.push(name);
      about?.push({ fields: this.friendFields(entry), hidden: select.friendPrivate(entry).length > 0 || undefined });
    }
    const nameless = entries.length - friends.length;
    return { kind: 'list', friends, about, nameless, fields: this.fields(whole), next: this.nextOf(page, whole) };
  }

  private nameOf(entry: Scope): string | undefined {
    const { site, selectName } = this;
    const text = selectName?.(entry);
    if (this.layout.nameFrom === 'text') return entry.text();
    if (selectName && (!text || !site.hasLinkForms)) return text;
    const link = text ? entry.resolve(text) : entry.link();
    return link && site.nameIn(link, entry.charset);
  }

  private nextOf(page: Page, whole: Scope): URL | undefined {
    const { next, cursor, format } = this.layout;
    if (!next) {
      const uri = format === 'json' && page.link ? LinkHeader.parse(page.link).rel('next')[0]?.uri : undefined;
      return uri === undefined ? undefined : resolveUrl(uri, page.url);
    }
    const matches = this.select.next(whole);
    if (!cursor) return matches.map((match) => match.link()).find((to) => to?.protocol.startsWith('http'));
    const value = matches[0]?.text()?.trim();
    return value ? withParameter(page.url, cursor, value) : undefined;
  }

  private compileFields(selectors: Fields = {}): Select<Fields | undefined> {
    const compiled = Object.entries(selectors).map(([name, one]) => [name, this.format.compileText(one)] as const);
    return (scope) => {
      const found = compiled
        .map(([name, select]) => [name, this.tidy(select(scope) ?? '', MAX_FIELD_LENGTH)] as const)
        .filter(([, value]) => value);
      return found.length > 0 ? Object.fromEntries(found) : undefined;
    };
  }

  private tidy(text: string, longest = Infinity): string {
    if ((this.textLength += text.length) > MAX_TEXT_LENGTH) throw new PageError('its entries hold too much text');
    // A copy, since a slice of the page's text would keep all of it in memory.
    return Buffer.from(tidyName(text).slice(0, longest)).toString();
  }
}

/** The other parameters keep their spelling, which `searchParams` would change. */
function withParameter(url: URL, name: string, value: string): URL {
  const changed = new URL(url);
  const others = url.search
    .slice(1)
    .split('&')
    .filter((pair) => pair && !new URLSearchParams(pair).has(name));
  changed.search = [...others, `${encodeURIComponent(name)}=${encodeURIComponent(value)}`].join('&');
  return changed;
}
