import type { Page } from './browser.js';
import { MAX_NAME_LENGTH } from './names.js';
import type { Scope } from './page-format.js';
import { PageReader, type ListLayout, type Select } from './page-reader.js';
import type { Site } from './site.js';

/** A field is cut here. */
const MAX_FIELD_LENGTH = 10_000;

export type Fields = Record<string, string>;

export interface PageLayout extends ListLayout {
  /** Matches only on a real profile. Without it every page is one. */
  page?: string | undefined;
  private?: string | undefined;
  friend: string;
  /** `text`, `url`, or a selector within an entry. */
  nameFrom: string;
  fields?: Fields | undefined;
  friendFields?: Fields | undefined;
  friendPrivate?: string | undefined;
  friendPartial?: string | undefined;
}

/** What a list says about one of its friends, beside the name. */
export interface About {
  fields?: Fields | undefined;
  /** The friend's own list is hidden. */
  hidden?: boolean | undefined;
  /** The site has only a part of the friend's own list. */
  partial?: boolean | undefined;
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

/** Reads friend lists that share one layout. */
export class FriendPageReader {
  private readonly pages: PageReader;
  private readonly select: Record<'page' | 'private' | 'friend' | 'friendPrivate' | 'friendPartial', Select<Scope[]>>;
  private readonly selectName: Select<string | undefined> | undefined;
  private readonly fields: Select<Fields | undefined>;
  private readonly friendFields: Select<Fields | undefined>;

  constructor(
    private readonly site: Site,
    private readonly layout: PageLayout,
  ) {
    const pages = (this.pages = new PageReader(layout));
    const all = (selector: string | undefined): Select<Scope[]> => pages.compileAll(selector);
    this.select = {
      page: all(layout.page),
      private: all(layout.private),
      friend: all(layout.friend),
      friendPrivate: all(layout.friendPrivate),
      friendPartial: all(layout.friendPartial),
    };
    this.selectName = /^(text|url)$/.test(layout.nameFrom) ? undefined : pages.format.compileText(layout.nameFrom);
    this.fields = this.compileFields(layout.fields);
    this.friendFields = this.compileFields(layout.friendFields);
  }

  /** Throws a `PageError` for a page that can't be read. */
  read(page: Page): FriendPage {
    return this.pages.read(page, (whole) => {
      const found = this.readList(page, whole);
      return found.friends.length > 0 ? found : { ...found, refresh: this.pages.format.refreshOf(whole) };
    });
  }

  private readList(page: Page, whole: Scope): FriendPage {
    const { select, layout } = this;
    const nobody = { friends: [], nameless: 0 };
    if (select.private(whole).length > 0) return { kind: 'hidden list', ...nobody, fields: this.fields(whole) };
    if (layout.page && select.page(whole).length === 0) return { kind: 'no profile', ...nobody };

    const entries = select.friend(whole);
    const friends: string[] = [];
    const about: About[] | undefined =
      layout.friendFields || layout.friendPrivate || layout.friendPartial ? [] : undefined;
    for (const entry of entries) {
      const name = this.pages.tidy(this.nameOf(entry) ?? '');
      if (name.length === 0 || name.length > MAX_NAME_LENGTH) continue;
      friends.push(name);
      about?.push({
        fields: this.friendFields(entry),
        hidden: select.friendPrivate(entry).length > 0 || undefined,
        partial: select.friendPartial(entry).length > 0 || undefined,
      });
    }
    const nameless = entries.length - friends.length;
    return { kind: 'list', friends, about, nameless, fields: this.fields(whole), next: this.pages.nextOf(page, whole) };
  }

  private nameOf(entry: Scope): string | undefined {
    const { site, selectName } = this;
    const text = selectName?.(entry);
    if (this.layout.nameFrom === 'text') return entry.text();
    if (selectName && (!text || !site.hasLinkForms)) return text;
    const link = text ? entry.resolve(text) : entry.link();
    return link && site.nameIn(link, entry.charset);
  }

  private compileFields(selectors: Fields = {}): Select<Fields | undefined> {
    const compiled = Object.entries(selectors).map(
      ([name, one]) => [name, this.pages.format.compileText(one)] as const,
    );
    return (scope) => {
      const found = compiled
        .map(([name, select]) => [name, this.pages.tidy(select(scope) ?? '', MAX_FIELD_LENGTH)] as const)
        .filter(([, value]) => value);
      return found.length > 0 ? Object.fromEntries(found) : undefined;
    };
  }
}
