import fc from 'fast-check';
import iconv from 'iconv-lite';
import { describe, expect, it } from 'vitest';
import { FriendPageReader } from '../../../protocols/web/friend-page.js';
import { tidyName } from '../../../protocols/web/names.js';
import { Site } from '../../../protocols/web/site.js';

const url = new URL('http://localhost/u/ann/friends');
const site = new Site('http://localhost/u/{user}/friends');

function read(html, layout = {}, contentType = 'text/html') {
  const reader = new FriendPageReader(site, { friend: 'li a', next: '.next', nameFrom: 'text', ...layout });
  return reader.read({ status: 'fetched', url, content: Buffer.from(html), contentType });
}

describe('charsets', () => {
  const meta = (charset) => `<meta http-equiv="Content-Type" content="text/html; charset=${charset}">`;
  it.each([
    ['nothing states one', 'utf8', '', 'text/html', 'Ёж'],
    ['the header does', 'koi8-r', '', 'text/html; Charset="KOI8-R"', 'Ёж'],
    ['a meta tag does', 'windows-1251', meta('windows-1251'), '', 'Ёж'],
    ['a late meta tag does', 'gbk', `<!--${' '.repeat(3000)}--><meta charset=gb2312>`, '', '刺猬'],
    ['the header is misspelt', 'windows-1251', meta('windows-1251'), 'text/html; charset=win-1251', 'Ёж'],
    ['Latin-1 means windows-1252', 'windows-1252', '', 'text/html; charset=iso-8859-1', 'Šárka’s'],
    ['a byte order mark does', 'utf16-le', '\ufeff', 'text/html; charset=utf-8', 'Ёж'],
  ])('are read when %s', (_, encoding, head, contentType, name) => {
    expect(read(iconv.encode(`${head}<li><a>${name}</a>`, encoding), {}, contentType).friends).toEqual([name]);
  });
});

describe('the next link', () => {
  it.each([
    ['<a class=next href="?page=2#top">', 'http://localhost/u/ann/friends?page=2'],
    ['<base href="/v2/"><a class=next href="more">', 'http://localhost/v2/more'],
    ['<!-- <base href="/old/"> --><base target=_top><a class=next href="more">', 'http://localhost/u/ann/more'],
    ['<p class=next><a href="?a=1&amp;b=2">', 'http://localhost/u/ann/friends?a=1&b=2'],
    ['<a class=next href="javascript:more()"></a><span class=next>', undefined],
  ])('in %s', (html, next) => {
    expect(read(html).next?.href).toBe(next);
  });
});

it('sees the tree that a browser builds', () => {
  const html = '<table><tr><td><a>A &amp;\u00a0<b>B</b><a>Zoe\u0308</table><script>"<td><a>no</a>"</script>';
  expect(read(html, { friend: 'table > tbody > tr a' }).friends).toEqual(['A & B', 'Zoë']);
});

it('counts links without a usable name', () => {
  expect(read(`<li><a><img></a><li><a>${'x'.repeat(257)}</a><li><a>b</a>`)).toMatchObject({
    friends: ['b'],
    nameless: 2,
  });
});

it('reads thousands of unclosed tags, and refuses endless nesting', () => {
  expect(read('<div><a>x</a>'.repeat(3000), { friend: 'div > a' }).friends).toHaveLength(3000);
  expect(() => read('<span>'.repeat(400_000))).toThrow('its elements are nested too deeply');
});

it('reads back any name, from the text or from the URL', () => {
  const names = fc
    .string({ unit: 'grapheme', minLength: 1, maxLength: 12 })
    .map(tidyName)
    .filter((name) => name && site.urlOf(name));
  const link = (name) =>
    `<li><a href="${site.urlOf(name).pathname}">${name.replace(/[&<]/g, (c) => `&#${c.charCodeAt(0)};`)}</a>`;
  const property = fc.property(fc.array(names), fc.constantFrom('text', 'url'), (list, nameFrom) => {
    expect(read(list.map(link).join(''), { nameFrom }).friends).toEqual(list);
  });
  fc.assert(property, { seed: 1 });
});

it('reads any bytes without a crash', () => {
  const piece = fc.oneof(
    fc.constantFrom('<li>', '<a href=', '<base href=//[>', '<table>', '<svg>', '<template>', '>', '%'),
    fc.string({ unit: 'binary' }),
  );
  fc.assert(
    fc.property(fc.array(piece), (pieces) => void expect(read(pieces.join('')).friends).not.toContain('')),
    { seed: 1 },
  );
});

it('gives up a page on which a selector would take far too long', () => {
  const page = `<ul>${'<li></li>'.repeat(300_000)}</ul>`;
  expect(() => read(page, { friend: 'li:nth-child(odd):has(~ li:nth-last-child(2n):empty ~ b)' })).toThrow('s to read');
});
