// Three JSON sites behind one loopback proxy, since saved pages are filed by address. For make-graphs.mjs and the test.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { bluesky, mastodon } from '../support/social-replies.mjs';

export const PARAMS = {
  bluesky: { api: 'http://bluesky.localhost', root: 'ann.bsky.test', max_level: 5, delay: 0 },
  mastodon: { server: 'http://mastodon.localhost', root: 'ann', delay: 0 },
  friends: { url: 'http://ids.localhost/{user}', root: 'Ann', format: 'json', friend: '$[*]', delay: 0 },
};

/** The sites' contents may be changed meanwhile. `env` has a command use the proxy. */
export async function startSites() {
  const follows = { ann: ['bo', 'cy', 'lapsed'], bo: ['ann', 'cy', 'di'], cy: ['ann'], di: [], lapsed: ['cy'] };
  const [handles, requests] = [{}, []];
  const ids = { Ann: ['aB3x', 'Bo'], Bo: ['Ab3X', 'Ann'], aB3x: ['Ann'], Ab3X: ['Bo'], Xia: ['Bo'] };
  const accounts = { ann: ['bo', 'shy', 'far@marsh.test'], bo: ['ann'], shy: ['bo'], 'far@marsh.test': ['bo'] };
  const sites = {
    'bluesky.localhost': bluesky(follows, { handles }),
    'mastodon.localhost': mastodon(accounts, { hidden: ['shy'], version: 4.2 }),
    'ids.localhost': ({ pathname }) => (ids[pathname.slice(1)] ? [200, ids[pathname.slice(1)]] : [404, {}]),
  };
  const server = createServer((request, reply) => {
    const url = new URL(request.url);
    if (url.pathname === '/robots.txt') return reply.writeHead(404).end();
    requests.push(decodeURIComponent(url.pathname + url.search));
    const [status, body, headers] = sites[url.host](url);
    reply.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const env = { http_proxy: `http://127.0.0.1:${server.address().port}`, no_proxy: '', NO_PROXY: '' };
  return { follows, handles, requests, env, close: () => (server.closeAllConnections(), server.close()) };
}

/** What happened between the release's two readings of Bluesky. */
export function moveOn({ follows }) {
  follows.bo = ['ann', 'cy'];
  follows.cy = ['ann', 'bo'];
}
