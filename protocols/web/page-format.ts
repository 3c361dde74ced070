import type { Page } from './browser.js';

/** A page, or one entry of its list, as selectors see it. */
export interface Scope {
  /** For JSON, the value itself. */
  readonly value?: unknown;
  /** All of its text. */
  text(): string | undefined;
  /** Where it links to. */
  link(): URL | undefined;
  /** Reads a reference as the page would. */
  resolve(reference: string): URL | undefined;
  /** The charset of the queries in its links. */
  readonly charset: string;
}

/** A kind of page, with its language of selectors. Compiling a selector throws a `FormatError` if it is none. */
export interface PageFormat<Part extends Scope = Scope> {
  readonly name: 'HTML' | 'JSON';
  parse(page: Page): Part;
  /** How many elements or values a selector may have to visit. */
  countParts(whole: Part, page: Page): number;
  /** Gives all matches, in the page's order. */
  compileAll(selector: string): (scope: Part) => Part[];
  /** Gives the text of the first match. */
  compileText(selector: string): (scope: Part) => string | undefined;
  /** The same, but JSON keeps its types and gives all matches of a path that can have several, and links are absolute. */
  compileValue(selector: string): (scope: Part) => unknown;
  /** Where a whole page sends its reader on to, as a redirect would. */
  refreshOf(page: Part): URL | undefined;
}
