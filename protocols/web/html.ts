import { compile } from 'css-select';
import type { AnyNode, Document, Element } from 'domhandler';
import { decodeBuffer } from 'encoding-sniffer';
import { parse } from 'parse5';
import { adapter, type Htmlparser2TreeAdapterMap } from 'parse5-htmlparser2-tree-adapter';
import { FormatError } from '../format-error.js';
import { PageError } from './reply.js';

/** The standard looks at 1,024 bytes, but browsers also heed a meta tag that comes later. */
const CHARSET_SEARCH_BYTES = 32 * 1024;
/** Each tag costs the parser a walk over the open elements. This allows 10,000 that are never closed. */
const MAX_NESTING_STEPS = 100_000_000;
const MAX_ELEMENTS = 500_000;

export type Selector = (element: Element) => boolean;

/** Throws a `FormatError` for what is no CSS selector. */
export function compileSelector(selector: string): Selector {
  try {
    return compile<AnyNode, Element>(selector);
  } catch (error) {
    throw new FormatError(`"${selector}" is not a CSS selector: ${(error as Error).message.trim()}`);
  }
}

/** Builds the tree that a browser without scripts would, so that selectors copied from one match. */
export function parseHtml(content: Buffer, contentType: string): Document {
  const text = decodeBuffer(content, {
    transportLayerEncodingLabel: /charset\s*=\s*["']?([^\s"';,]+)/i.exec(contentType)?.[1],
    defaultEncoding: 'utf-8',
    maxBytes: CHARSET_SEARCH_BYTES,
  });
  let [depth, steps, elements] = [0, 0, 0];
  const treeAdapter: typeof adapter = {
    ...adapter,
    onItemPush() {
      if ((steps += ++depth) > MAX_NESTING_STEPS) throw new PageError('its elements are nested too deeply');
      if (++elements > MAX_ELEMENTS) throw new PageError(`it has more than ${MAX_ELEMENTS} elements`);
    },
    onItemPop: () => void depth--,
  };
  return parse<Htmlparser2TreeAdapterMap>(text, { treeAdapter, scriptingEnabled: false });
}
