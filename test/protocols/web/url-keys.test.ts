import { expect, it } from 'vitest';
import { UrlKeys } from '../../../protocols/web/url-keys.js';

it.each([
  'https://a.test/api/v1/accounts/{user}/following?limit=80',
  'https://a.test/xrpc/app.bsky.graph.getFollows?actor={user}&limit=100',
  'https://a.test/index.php?action=friends&sid={user}&group=1234567890&fields=first_name,last_name',
  'https://a.test/%D0%B4%D1%80%D1%83%D0%B7%D1%8C%D1%8F/alice1984/{user}',
])('finds no key in %s', (template) => {
  expect(new UrlKeys([template], ['Alice1984']).hide(template)).toBe(template);
});

it.each([
  ['https://a.test/{user}?api_key=hunter', 'hunter'],
  ['https://a.test/{user}?k=0f3a9c1b77de', '0f3a9c1b77de'],
  ['https://a.test/{user}?access_token=12|aB3%2Bx9Qz==&a=b', 'aB3'],
  ['https://a.test/bot123:AAF-x9KqZ0/{user}', 'x9KqZ0'],
  ['https://a.test/{user}/3f2504e0-4f89-11d3-9a0c-0305e82c3301', '3f2504e0'],
])('hides the key in %s, and puts it back for the request', (template, key) => {
  const [keys, url] = [new UrlKeys([template]), template.replace('{user}', 'ann')];
  expect(keys.hide(url)).not.toContain(key);
  expect(keys.reveal(new URL(keys.hide(url))).href).toBe(new URL(url).href);
});

it("leaves a page's own text alone where a key is also a word or a name", () => {
  const keys = new UrlKeys(['https://a.test/{user}?key=hunter&viewer=bob1984x']);
  expect(keys.hide('<a>hunter</a><a>bob1984x</a>')).toBe('<a>hunter</a><a>bob1984x</a>');
});
