// Serves a seeded social site of any size, and prints its URL. /requests gives the count since it was last asked.
// usage: node site.mjs USERS [BYTES ON A PAGE]
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { friendsOf } from './graph.mjs';
import { pageOfSize } from './page.mjs';

const PER_PAGE = 25;
const [users, bytes = 0] = process.argv.slice(2).map(Number);
const pageWith = pageOfSize(bytes);

let requests = 0;
const server = createServer((request, response) => {
  if (request.url === '/requests') return response.end(String(requests), () => (requests = 0));
  const [, id, page = '1'] = /^\/users\/member(\d+)\/friends(?:\?page=(\d+))?$/.exec(request.url) ?? [];
  if (id === undefined) return response.writeHead(404).end();
  requests++;
  const friends = friendsOf(Number(id), users);
  const links = friends
    .slice((page - 1) * PER_PAGE, page * PER_PAGE)
    .map((friend) => `<li><a href="/users/member${friend}/friends">member${friend}</a></li>`);
  const next = page * PER_PAGE < friends.length ? `<a rel="next" href="?page=${Number(page) + 1}">More</a>` : '';
  const html = pageWith(`<main id="profile"><ul id="friends">${links.join('')}</ul>${next}</main>`);
  // Like a real server, it leaves short pages as they are. The fastest level keeps its own share of the cores small.
  const isPacked = bytes > 0 && /gzip/.test(request.headers['accept-encoding']);
  response.writeHead(200, {
    'content-type': 'text/html; charset=utf-8',
    ...(isPacked && { 'content-encoding': 'gzip' }),
  });
  response.end(isPacked ? gzipSync(html, { level: 1 }) : html);
});
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
