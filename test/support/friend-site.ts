import { createServer } from 'node:http';
import iconv from 'iconv-lite';
import { T0 } from './events.js';
import { atEnd } from './scratch.js';

export const SELECTORS = { page: '#profile', friend: '#friends a', next: 'a[rel=next]' };
const PER_PAGE = 6;

/** A loopback server that notes each request. `handle(request, send, response)` answers it. */
export async function serve(handle) {
  const requests = [];
  const server = createServer((request, response) => {
    const url = new URL(request.url, `http://${request.headers.host}`);
    const noted = { url, path: request.url, headers: request.headers, time: Date.now() };
    requests.push(noted);
    const send = (status, body = '', headers = {}) =>
      void response.writeHead(status, { 'content-type': 'text/html', ...headers }).end(body);
    handle(noted, send, response);
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  const close = () => (server.closeAllConnections(), server.close());
  atEnd(close);
  const { port } = server.address();
  return { requests, port, origin: `http://127.0.0.1:${port}`, close };
}

/** A profile that `SELECTORS` read. */
export function profile(friends, next = '', head = '') {
  const links = friends.map((name) => `<li><a href="/u/${encodeURIComponent(name)}">\n  ${name} </a>`);
  return `<!doctype html>${head}<nav><a href="/u/advert">advert</a></nav><main id="profile">
    <ul id="friends">${links.join('')}</ul>${next && `<a rel="next" href="${next}">more</a>`}</main>`;
}

/**
 * Serves `{ name: [friends] }` at /u/NAME, in any letter case. A function in place of a list answers by itself, and
 * `routes` does so for whole paths. The graph may be changed while it is served.
 */
export async function serveGraph(graph, routes = {}) {
  const site = await serve((request, send, response) => {
    const route = routes[request.url.pathname];
    if (route) return route(request, send, response);
    const entry = graph[decodeURIComponent(request.url.pathname.slice('/u/'.length)).toLowerCase()];
    if (typeof entry === 'function') return entry(request, send, response);
    return entry ? send(200, profile(entry)) : send(404);
  });
  return { ...site, options: { url: `${site.origin}/u/{user}`, root: 'a', ...SELECTORS, delay: 0 } };
}

/** A seeded graph, by lower-case name. Nobody has the name `gone…`, and robots.txt hides `hidden…`. */
export function generateGraph(size, seed = 1) {
  const random = (below) => Math.floor(((seed = (seed * 48271) % 2147483647) / 2147483647) * below);
  const nameOf = (id) => (id % 6 === 5 ? `Гость${id}` : `Member${id}`);
  const graph = {};
  for (let id = 0; id < size; id++) {
    const length = id % 23 === 22 ? 0 : id % 10 === 0 ? 15 : 1 + random(4);
    const friends = new Set(Array.from({ length }, () => nameOf(random(size))));
    if (id % 31 === 1) friends.add(`gone${id}`);
    if (id % 37 === 2) friends.add(`hidden${id}`);
    graph[nameOf(id).toLowerCase()] = [...friends];
  }
  return graph;
}

/** Serves a generated graph with the faults of real sites, and with replies that overtake each other. */
export async function serveUntidy(graph) {
  const troubled = new Set();
  const site = await serve(({ url, path, headers }, send) => {
    if (path === '/robots.txt') return send(200, '\ufeffUser-agent: *\r\nDisallow: /u/hidden\r\n');
    const [, section, spelt = ''] = url.pathname.split('/');
    const name = decodeURIComponent(spelt).toLowerCase();
    const friends = graph[name];
    if (!friends) return send(200, '<h1>No such member</h1>');
    const id = Number(/\d+/.exec(name)[0]);
    if (id % 8 === 0 && section === 'u') return send(301, '', { location: `/moved/${spelt}/` });
    if (id % 50 === 9 && !headers.cookie?.includes('seen=1')) {
      return send(302, '', { location: path, 'set-cookie': `seen=1; Path=${url.pathname}` });
    }
    if (id % 150 < 2 && troubled.size < troubled.add(name).size) {
      return id % 2 ? send(429, '', { 'retry-after': '0' }) : send(503);
    }
    const page = Number(url.searchParams.get('page') ?? 1);
    const shown = friends.slice((page - 1) * PER_PAGE, page * PER_PAGE);
    const next = page * PER_PAGE < friends.length ? `?page=${page + 1}` : id % 20 === 0 ? `?page=${page}#top` : '';
    const isLegacy = id % 3 === 0;
    const html = profile(shown, next, isLegacy ? '<meta charset="windows-1251">' : '').replace(
      /\n {2}\S+ </g,
      (text, at) => ((id + at) % 5 === 0 ? text.toUpperCase() : text),
    );
    setTimeout(() => send(200, isLegacy ? iconv.encode(html, 'windows-1251') : html), id % 7 === 0 ? 5 : 0);
  });
  return { ...site, options: { url: `${site.origin}/u/{user}`, root: 'member0', ...SELECTORS, delay: 0 } };
}

/** What a one-at-a-time search finds, in the form of `summary`. */
export function expectedUsers(graph, root) {
  const paths = new Map([[root, [root]]]);
  for (const [name, path] of paths) {
    for (const friend of graph[name] ?? []) {
      if (!paths.has(friend.toLowerCase())) paths.set(friend.toLowerCase(), [...path, friend]);
    }
  }
  const statusOf = (name) => (graph[name] ? 'fetched' : name.startsWith('hidden') ? 'forbidden' : 'missing');
  return summary([...paths].map(([name, path]) => ({ level: path.length - 1, path, status: statusOf(name) })));
}

/** Users as sorted lines, such as `1 a>b fetched`. */
export const summary = (users) =>
  users.map(({ level, path, status }) => `${level} ${path.join('>')} ${status}`.toLowerCase()).sort();

/** The events of a crawl of `{ name: [friends] }`. */
export function eventsOf(site, graph, root, fields = {}) {
  const shared = { site, time: T0, crawl: 'one', case_sensitive: false, ...fields };
  const paths = new Map([[root, [root]]]);
  const events = [];
  for (const [name, path] of paths) {
    const user = { ...shared, type: 'user', name, level: path.length - 1, path };
    events.push({ ...user, status: 'queued' }, { ...user, status: 'fetched', time: shared.time + 1 });
    (graph[name] ?? []).forEach((friend, position) => {
      if (!paths.has(friend)) paths.set(friend, [...path, friend]);
      events.push({ ...shared, type: 'friendship', user: name, friend, position });
    });
  }
  return events;
}
