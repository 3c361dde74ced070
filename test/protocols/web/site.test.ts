import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Site } from '../../../protocols/web/site.js';

it.each([
  ['https://www.example.com/{user}', 'example.com'],
  ['https://{USER}.blogs.example.com/', 'blogs.example.com'],
  ['http://127.0.0.1:8300/friends?of={user}', '127.0.0.1:8300'],
])('names the site of %s', (template, name) => {
  expect(new Site(template).name).toBe(name);
});

it.each([
  ['https://example.com/x', true],
  ['https://m.example.com/x', true],
  ['http://www.example.com/x', false],
  ['https://www.example.com:8443/x', false],
  ['https://notexample.com/', false],
  ['https://example.com.example.org/', false],
  ['https://example.com@example.org/', false],
])('knows whether %s is on the site', (url, isInside) => {
  expect(new Site('https://www.example.com/{user}').contains(new URL(url))).toBe(isInside);
});

it.each([
  ['https://example.com/u/{user}/friends', undefined, 'http://www.example.com/u/Ann%20B?from=list', 'Ann B'],
  ['https://example.com/u/{user}/friends', undefined, 'https://example.com/help', undefined],
  ['https://example.com/u/{user}/friends', undefined, 'https://example.com/u/%FF', undefined],
  ['https://example.com/{user}.html', undefined, 'https://example.com/a.b.html', 'a.b'],
  ['https://{user}.example.com/friends', undefined, 'https://ann-b.example.com/', 'ann-b'],
  ['https://{user}.example.com/friends', undefined, 'https://www.example.com/', undefined],
  ['https://example.com/friends/{user}', '/profile?id={user}', 'https://example.com/profile?id=Ann+B&x=1', 'Ann B'],
])('reads a name by %s and %s from %s', (template, link, url, name) => {
  expect(new Site(template, link).nameIn(new URL(url))).toBe(name);
});

it('lets no name lead elsewhere', () => {
  const names = fc
    .array(fc.constantFrom(...'a./\\@:#?%$&', '..', '%2e', 'example.org', '。'), { minLength: 1 })
    .map((parts) => parts.join(''));
  const property = fc.property(names, (name) => {
    expect(new Site('https://{user}.example.com/f').urlOf(name)?.href ?? 'https://x.example.com/f').toMatch(
      /^https:\/\/[^/@]+\.example\.com\/f$/,
    );
    expect(new Site('https://example.com/u/{user}/f').urlOf(name)?.pathname ?? '/u/x/f').toMatch(/^\/u\/[^/]+\/f$/);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
