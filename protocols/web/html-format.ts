import { Element, type Document } from 'domhandler';
import { textContent } from 'domutils';
import type { Page } from './browser.js';
import { charsetOf, encodeQuery } from './charset.js';
import { parseHtml } from './html-parser.js';
import { iconv } from './libraries.js';
import type { PageFormat, Scope } from './page-format.js';
import { compileCss, compileCssText } from './selectors.js';
import { resolveUrl } from './site.js';

/** A later refresh is no redirect: it renews the page, or ends an idle session. */
const LATEST_REDIRECT_SECONDS = 5;
const REFRESH = /^\s*([\d.]+)\s*[;,\s]\s*(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))/i;

interface Context {
  page: Page;
  base: URL;
  charset: string;
}

class HtmlScope implements Scope {
  private found: Element[] | undefined;

  constructor(
    readonly node: Document | Element,
    readonly context: Context,
  ) {}

  get charset(): string {
    return this.context.charset;
  }

  /** The node itself and all within it, in the page's order. */
  get elements(): Element[] {
    if (this.found) return this.found;
    const found: Element[] = [];
    const waiting: (Document | Element)[] = [this.node];
    for (let node = waiting.pop(); node; node = waiting.pop()) {
      if (node instanceof Element) found.push(node);
      const { children } = node;
      for (let at = children.length - 1; at >= 0; at--) {
        const child = children[at];
        if (child instanceof Element) waiting.push(child);
      }
    }
    return (this.found = found);
  }

  text(): string {
    return textContent(this.node);
  }

  /** The first link in it counts too, as in `<li class="next"><a href=…>`. */
  link(): URL | undefined {
    const href = this.elements.find(({ attribs }) => attribs.href !== undefined)?.attribs.href;
    return href === undefined ? undefined : this.resolve(href);
  }

  resolve(reference: string): URL | undefined {
    const { base, charset } = this.context;
    return resolveUrl(
      reference.replace(/\?.*/s, (query) => encodeQuery(query, charset)),
      base,
    );
  }
}

/** HTML with CSS selectors. `encoding` is for pages that state none. */
export function htmlFormat(encoding = 'utf-8'): PageFormat<HtmlScope> {
  return {
    name: 'HTML',
    parse(page) {
      const charset = charsetOf(page, encoding);
      const scope = new HtmlScope(parseHtml(iconv().decode(page.content, charset)), { page, base: page.url, charset });
      const base = scope.elements.find(({ name, attribs }) => name === 'base' && attribs.href !== undefined);
      scope.context.base = scope.resolve(base?.attribs.href ?? '') ?? page.url;
      return scope;
    },
    countParts: ({ elements }) => elements.length,
    compileAll(selector) {
      const matches = compileCss(selector);
      return ({ elements, context }) => elements.filter(matches).map((element) => new HtmlScope(element, context));
    },
    compileText(selector) {
      const { matches, attribute } = compileCssText(selector);
      return ({ elements }) => {
        const found = elements.find((one) => matches(one) && (!attribute || Object.hasOwn(one.attribs, attribute)));
        return found && (attribute ? found.attribs[attribute] : textContent(found));
      };
    },
    compileValue(selector) {
      const select = this.compileText(selector);
      if (!/@(href|src)$/i.test(selector)) return select;
      return (scope) => {
        const reference = select(scope);
        return reference === undefined || URL.canParse(reference) ? reference : scope.resolve(reference)?.href;
      };
    },
    refreshOf(scope) {
      const meta = scope.elements.find(
        ({ name, attribs }) => name === 'meta' && attribs['http-equiv']?.toLowerCase() === 'refresh',
      );
      const [, seconds, ...targets] = REFRESH.exec(scope.context.page.refresh ?? meta?.attribs.content ?? '') ?? [];
      const target = targets.find(Boolean);
      return target && Number(seconds) <= LATEST_REDIRECT_SECONDS ? scope.resolve(target) : undefined;
    },
  };
}
