import { Element, type Document } from 'domhandler';
import { parse } from 'parse5';
import { adapter } from 'parse5-htmlparser2-tree-adapter';
import { PageError } from './reply.js';

const MAX_ELEMENTS = 500_000;
/** The parser compares each of a tag's attributes with all before it, and tells of them only at the tag's end. */
const MAX_ATTRIBUTES = 1000;
const TOO_MANY_ATTRIBUTES = `it has a tag with more than ${MAX_ATTRIBUTES} attributes`;
/** Far above the limit, since what looks like a tag may be part of a script. `withinTimeLimit` ends what this misses. */
const MAX_WORDS_IN_A_TAG = 10_000;
/** Elements that are open at once, as those that are never closed are. */
const MAX_DEPTH = 10_000;
/** A tag may cost the parser a walk over the open elements. */
const MAX_STEPS = 60_000_000;

/** Builds the tree that a browser without scripts would, so that selectors copied from one match. */
export function parseHtml(text: string): Document {
  for (const [tag] of text.matchAll(/<[a-z][^<>]*/gi)) {
    const words = tag.length > MAX_WORDS_IN_A_TAG && new Set(tag.replace(/"[^"]*"|'[^']*'/g, '').split(/\s+/)).size;
    if (words && words > MAX_WORDS_IN_A_TAG) throw new PageError(TOO_MANY_ATTRIBUTES);
  }
  return parse(text, { treeAdapter: boundedAdapter(), scriptingEnabled: false });
}

/** The parser asks its adapter about each open element that it walks over, so its work can be counted there. */
function boundedAdapter(): typeof adapter {
  let [elements, depth, steps] = [0, 0, 0];
  return {
    ...adapter,
    onItemPush() {
      if (++depth > MAX_DEPTH) throw new PageError('its elements are nested too deeply');
    },
    onItemPop: () => void depth--,
    getNamespaceURI(element) {
      if (++steps > MAX_STEPS) throw new PageError('it has too many tags within elements that are never closed');
      return adapter.getNamespaceURI(element);
    },
    createElement(name, namespace, attributes) {
      if (++elements > MAX_ELEMENTS) throw new PageError(`it has more than ${MAX_ELEMENTS} elements`);
      if (attributes.length > MAX_ATTRIBUTES) throw new PageError(TOO_MANY_ATTRIBUTES);
      // Without the two further objects in which each element would keep its attributes' namespaces.
      const element = new Element(name, {}, []);
      element.namespace = namespace;
      for (const { name, value } of attributes) element.attribs[name] = value;
      return element;
    },
    adoptAttributes({ attribs }, attributes) {
      for (const { name, value } of attributes) attribs[name] ??= value;
    },
  };
}
