import { compile, type JSONValue } from 'json-p3';
import { causeOf } from '../../base/errors.js';
import { isObject, parseJson } from '../../base/json.js';
import type { Page } from '../../protocols/web/browser.js';
import { documentText } from '../../protocols/web/charset.js';
import { mostPartsIn, withinTimeLimit } from '../../protocols/web/time-limit.js';
import { feedItems } from './feed.js';

export type Item = Record<string, unknown>;

export interface Listing {
  items: Item[];
  isFeed: boolean;
}

/** The items in a reply, which is a feed or JSON. `selector` is a JSONPath. Throws with the cause in words. */
export function listingOf(
  { url, content, contentType }: Pick<Page, 'url' | 'content' | 'contentType'>,
  selector?: string,
): Listing {
  if (content.length === 0) return { items: [], isFeed: false };
  const text = documentText({ content, contentType }).trim();
  const read = <Result>(expected: string, parse: () => Result): Result => {
    try {
      return withinTimeLimit(content.length, mostPartsIn(content), parse);
    } catch (error) {
      throw new Error(`the reply (${contentType.split(';')[0] || 'of no type'}) is not ${expected}: ${causeOf(error)}`);
    }
  };
  const asFeed = (document: unknown): Listing => ({
    items: read('a feed', () => feedItems(document, url)),
    isFeed: true,
  });
  if (text.startsWith('<') && !selector) return asFeed(text);
  // APIs write an id now as a number and now as text, and as text it is the same key either way.
  const json = read('JSON', () => parseJson(text, String));
  if (!selector && isObject(json) && String(json.version).includes('jsonfeed.org')) return asFeed(json);
  const items = select(json as JSONValue, selector ?? '$').map((item) => (isObject(item) ? item : { value: item }));
  return { items, isFeed: false };
}

/** A path to a list stands for its items. The list may be empty, but if it is missing, the path is wrong. */
function select(json: JSONValue, selector: string): unknown[] {
  const container = compile(selector.replace(/(?<!\.)(\[\*\]|\.\*)$/, ''));
  if (container.singularQuery() && !container.match(json)) {
    const has = isObject(json) ? `has ${Object.keys(json).slice(0, 20).join(', ') || 'no fields'}` : 'is no object';
    throw new Error(`items: ${selector} is not in the reply, which ${has}`);
  }
  const path = compile(selector);
  const found = path.query(json).values();
  return (path.singularQuery() ? found.flatMap((value): unknown => value) : found).filter((item) => item !== null);
}
