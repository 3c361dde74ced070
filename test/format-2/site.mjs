// A feed, a web hook and two weeks of a friend list, for make.mjs and the test.
import { once } from 'node:events';
import { createServer } from 'node:http';

/** On the port that the saved positions name. Gives the server, with what was posted to it in `posts`. */
export async function startSite({ items = [], friends = [] }) {
  const posts = [];
  const server = createServer(async (request, reply) => {
    if (request.url === '/robots.txt') return reply.writeHead(404).end();
    if (request.url === '/hook') posts.push(JSON.parse(Buffer.concat(await request.toArray())));
    reply.setHeader('content-type', 'application/json');
    reply.end(JSON.stringify(request.url === '/items' ? items : request.url === '/ann' ? friends : []));
  });
  await once(server.listen(8301, '127.0.0.1'), 'listening');
  return Object.assign(server, { posts });
}

export const item = (id, price = '1.5') => ({
  id,
  time: `2026-03-0${id}T10:00:00Z`,
  title: `item ${id}`,
  price,
  tags: ['a'],
});
