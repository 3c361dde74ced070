import fc from 'fast-check';
import { parse } from 'parse5';
import { adapter } from 'parse5-htmlparser2-tree-adapter';
import { expect, it } from 'vitest';
import { parseHtml } from '../../../protocols/web/html-parser.js';

const TAGS = 'a b p li div pre table tr td select option svg title textarea script style head body noscript'.split(' ');
const PIECES = [
  ...TAGS.flatMap((tag) => [`<${tag}>`, `</${tag}>`, `<${tag.toUpperCase()} `]),
  ...['<!doctype html>', '<!--', '-->', '-', '<', '>', '/>', '=', '"', "'", 'href="/x y"', "ID='1'", 'data-x=1'],
  ...['<a id="1"', '<svg viewbox="0 0"', ' id="2"', ' class="a&amp;b"', ' x-1=""', ' Y="z"', '/', '</p id="3"'],
  ...[' ', '\n', '\r\n', '\r', '\0', 'some words ', '&amp;', '&copy', '&#x1F600;', '&', '😀', 'é'],
];

it("builds the tree that parse5's own adapter does", () => {
  const options = { treeAdapter: adapter, scriptingEnabled: false };
  const shape = ({ name, type, data, attribs, children }) => [name ?? type, data, { ...attribs }, children?.map(shape)];
  const property = fc.property(fc.array(fc.constantFrom(...PIECES), { maxLength: 40, size: 'max' }), (pieces) => {
    const [fast, plain] = [parseHtml(pieces.join('')), parse(pieces.join(''), options)];
    expect(JSON.stringify(shape(fast))).toBe(JSON.stringify(shape(plain)));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

it.each([
  [`<div ${Array.from({ length: 2000 }, (_, n) => `a${n}`).join(' ')}>`, 'a tag with more than 1000 attributes'],
  [`<div ${Array.from({ length: 20_000 }, (_, n) => `a${n}=1`).join(' ')}`, 'a tag with more than 1000 attributes'],
  ['<span>'.repeat(9000) + '</x>'.repeat(7000), 'elements that are never closed'],
  ['<p></p>'.repeat(500_000), 'more than 500000 elements'],
])('refuses a page that costs too much (%#)', (page, reason) => {
  expect(() => parseHtml(page)).toThrow(reason);
});
