import type { Element } from 'domhandler';
import { findAll, findOne, textContent } from 'domutils';
import type { Page } from './browser.js';
import { compileSelector, parseHtml, type Selector } from './html.js';
import { MAX_NAME_LENGTH, tidyName } from './names.js';
import { PageError } from './reply.js';
import { resolveUrl, type Site } from './site.js';

export interface PageLayout {
  /** Matches only on a real profile. Without it every page is one. */
  page?: string | undefined;
  friend: string;
  next?: string | undefined;
  nameFrom: 'text' | 'url';
}

export interface FriendPage {
  /** In page order, as spelt there. */
  friends: string[];
  /** How many matches of the friend selector gave no name. */
  nameless: number;
  next: URL | undefined;
}

const isLink: Selector = (element) => element.attribs.href !== undefined;

/** Reads friend lists that share one layout. */
export class FriendPageReader {
  private readonly page: Selector | undefined;
  private readonly friend: Selector;
  private readonly next: Selector | undefined;

  constructor(
    private readonly site: Site,
    private readonly layout: PageLayout,
  ) {
    this.page = layout.page ? compileSelector(layout.page) : undefined;
    this.friend = compileSelector(layout.friend);
    this.next = layout.next ? compileSelector(layout.next) : undefined;
  }

  /** Undefined for a page that is no profile. Throws a `PageError` for one that can't be read. */
  read(page: Page): FriendPage | undefined {
    try {
      return this.select(page);
    } catch (error) {
      // The libraries throw on a charset that they lack, and overflow the stack on a deep tree.
      throw error instanceof PageError ? error : new PageError(`can't read it as HTML: ${(error as Error).message}`);
    }
  }

  private select({ url, content, contentType }: Page): FriendPage | undefined {
    const elements = findAll(() => true, parseHtml(content, contentType).children);
    if (this.page && !elements.some(this.page)) return undefined;
    const baseHref = elements.find((element) => element.name === 'base' && isLink(element))?.attribs.href;
    const base = (baseHref !== undefined && resolveUrl(baseHref, url)) || url;

    const matches = elements.filter(this.friend);
    const friends = matches.map((element) => this.nameOf(element, base)).filter((name) => name !== undefined);
    const next = this.next && elements.filter(this.next).map((element) => targetOf(element, base));
    return {
      friends,
      nameless: matches.length - friends.length,
      next: next?.find((to) => to?.protocol.startsWith('http')),
    };
  }

  private nameOf(element: Element, base: URL): string | undefined {
    const link = this.layout.nameFrom === 'url' ? targetOf(element, base) : undefined;
    const name = tidyName(
      this.layout.nameFrom === 'text' ? textContent(element) : ((link && this.site.nameIn(link)) ?? ''),
    );
    return name.length > 0 && name.length <= MAX_NAME_LENGTH ? name : undefined;
  }
}

/** Where an element links to, or the first link inside it, as in `<li class="next"><a href=…>`. */
function targetOf(element: Element, base: URL): URL | undefined {
  const href = element.attribs.href ?? findOne(isLink, element.children)?.attribs.href;
  return href === undefined ? undefined : resolveUrl(href, base);
}
