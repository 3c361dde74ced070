// Serves a seeded social site of any size, and prints its URL. /requests gives the count since it was last asked.
// usage: node site.mjs USERS [BYTES OF OTHER MARKUP ON A PAGE]
import { createServer } from 'node:http';
import { friendsOf } from './graph.mjs';

const PER_PAGE = 25;
const [users, padding = 0] = process.argv.slice(2).map(Number);
const POST = `<article class="post"><h2><a href="/posts/1">A title</a></h2><p>${'Some words of a post. '.repeat(6)}</p></article>`;
const posts = POST.repeat(Math.round(padding / POST.length));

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
  response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' });
  response.end(`<!doctype html><html><head><title>Friends</title></head><body>${posts}
    <main id="profile"><ul id="friends">${links.join('')}</ul>${next}</main></body></html>`);
});
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
