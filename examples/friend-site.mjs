// A small social site on this computer, to try the friends pipeline on. See docs/friends.md.
// usage: node examples/friend-site.mjs [PORT]
import { createServer } from 'node:http';

const PER_PAGE = 3;
const FRIENDS = {
  Otter: ['Badger', 'Heron', 'Lynx', 'Mole', 'Owl'],
  Badger: ['Dodo', 'Fox', 'Otter'],
  Heron: ['Crane', 'Fox', 'Otter'],
  Lynx: ['Otter', 'Ёжик'],
  Mole: ['Otter'],
  Owl: ['Crane', 'Otter'],
  Fox: ['Badger', 'Heron', 'Wolf'],
  Crane: ['Heron', 'Owl', 'Wolf'],
  Ёжик: ['Lynx', 'Snail'],
  Snail: [],
  Wolf: ['Crane', 'Fox'],
};

function profile(name, page) {
  const friends = FRIENDS[name];
  const links = friends
    .slice((page - 1) * PER_PAGE, page * PER_PAGE)
    .map((friend) => `<li><a href="/${encodeURIComponent(friend)}/friends">${friend}</a></li>`);
  const next = page * PER_PAGE < friends.length ? `<a rel="next" href="?page=${page + 1}">More</a>` : '';
  return `<main id="profile"><h1>Friends of ${name}</h1><ul id="friends">${links.join('')}</ul>${next}</main>`;
}

const server = createServer((request, response) => {
  const url = new URL(request.url, 'http://localhost');
  if (url.pathname === '/robots.txt') return response.end('User-agent: *\nDisallow: /Mole/\n');
  const name = Object.keys(FRIENDS).find((known) => url.pathname === `/${encodeURIComponent(known)}/friends`);
  const body = name ? profile(name, Number(url.searchParams.get('page') ?? 1)) : '<h1>Nobody lives here</h1>';
  response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' }).end(`<!doctype html>${body}`);
});

server.listen(Number(process.argv[2] ?? 8300), '127.0.0.1', () => {
  console.log(`http://127.0.0.1:${server.address().port}/Otter/friends`);
});
