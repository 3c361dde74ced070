import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { atEnd } from './scratch.js';

/** A web server on loopback. `answer(request)` gives a status, or `[status, headers, body]`. It has no robots.txt. */
export async function webServer(answer = () => 200) {
  const self = { answer, requests: [], robots: undefined };
  const server = createServer(async (incoming, reply) => {
    if (incoming.url === '/robots.txt') return reply.writeHead(self.robots ? 200 : 404).end(self.robots);
    const { url, method, headers } = incoming;
    const request = { url, method, headers, body: await text(incoming), time: Date.now() };
    self.requests.push(request);
    const [status, replyHeaders, body] = [await self.answer(request)].flat();
    request.status = status;
    reply.writeHead(status, replyHeaders).end(body);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  atEnd(() => void server.close().closeAllConnections());
  return Object.assign(self, {
    url: `http://127.0.0.1:${server.address().port}`,
    /** The JSON of each request that was accepted. */
    accepted: () => self.requests.filter(({ status }) => status === 200).map(({ body }) => JSON.parse(body)),
  });
}
