import type { AnyNode, Element } from 'domhandler';
import type { JSONPathQuery } from 'json-p3';
import { FormatError } from '../format-error.js';
import { cssSelect, domUtils, jsonPath } from './libraries.js';

// Each of these throws a `FormatError` for text that is no selector of its kind.

const ATTRIBUTE = /@([\w:.-]+)$/;

export type ElementTest = (element: Element) => boolean;

export function compileCss(selector: string): ElementTest {
  // A copy, since the library would reach each of these functions through a getter, for every element.
  const adapter = { ...domUtils() };
  // Remembering which ancestors failed pays only where one search of them is nested in another.
  const cacheResults = selector.trim().split(/\s+/).length > 2 || selector.includes(':');
  try {
    return cssSelect().compile<AnyNode, Element>(selector, { adapter, cacheResults });
  } catch (error) {
    const hint = selector.startsWith('$') ? '; for JSONPath, set format to json' : '';
    throw new FormatError(`"${selector}" is not a CSS selector: ${(error as Error).message.trim()}${hint}`);
  }
}

/** `SELECTOR`, `SELECTOR@ATTRIBUTE` or `@ATTRIBUTE`. */
export function compileCssText(selector: string): { matches: ElementTest; attribute: string | undefined } {
  const attribute = ATTRIBUTE.exec(selector)?.[1]?.toLowerCase();
  return { matches: compileCss(selector.replace(ATTRIBUTE, '').trim() || '*'), attribute };
}

export function compileJsonPath(selector: string): JSONPathQuery {
  try {
    return jsonPath().compile(selector);
  } catch (error) {
    throw new FormatError(`"${selector}" is not a JSONPath such as $.friends[*]: ${(error as Error).message}`);
  }
}
