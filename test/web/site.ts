import { vi } from 'vitest';
import { parseAddress, startServer } from '../../web/server.js';
import { hashOf, sighting, T0, torrent } from '../support/events.js';
import { atEnd } from '../support/scratch.js';
import { testStore } from '../support/stored.js';
import { start } from '../support/weir.js';

export const NASTY = `=1+1 <img src=x onerror="document.title='owned'"> '&amp; ]]> \u0007\u001b[2J\u202e\uffff`;
export const NASTY_SHOWN = `=1+1 <img src=x onerror="document.title='owned'"> '&amp; ]]> \\u0007\\u001b[2J\\u202e\ufffd`;
export const V2 = `${hashOf('v2')}${'0'.repeat(24)}`;
const HOUR = 3600e6;

const file = (path, size) => ({ path, size });
const torrents = [
  torrent(1, { name: 'Harbour.Lights.S01E02.1080p.mkv', size: 2 ** 31 }),
  torrent(2, {
    name: 'ＬＩＧＨＴhouse songs',
    size: 6144,
    infohash_v2: V2,
    files: [file('cd 1/10 Fog.flac', 1024), file('cd 1/2 Lantern.flac', 4096), file('cover.jpg', 1024)],
  }),
  torrent(3, { name: NASTY, comment: NASTY, files: [file(`${NASTY}/${NASTY}`, 4)] }),
  torrent(4, {
    name: 'Many maps',
    size: 1200,
    files: Array.from({ length: 1200 }, (_, n) => file(`maps/${n}.png`, 1)),
  }),
  torrent(5, { name: 'Daily.News.2026.01.31.mp4', time: T0 + 2 * HOUR }),
  ...Array.from({ length: 30 }, (_, n) => torrent(100 + n, { name: `Almanac ${n}.epub` })),
];

let id = 0;
const seen = (infohash, hour, times, kind = 'announce') =>
  Array.from({ length: times }, () => sighting(id++, { infohash, kind, time: T0 + hour * HOUR }));
const sightings = [
  ...seen(hashOf(1), 1, 5),
  ...seen(hashOf(1), 30, 1),
  ...seen(hashOf(2), 28, 2),
  ...seen(V2.slice(0, 40), 30, 2),
  ...seen(hashOf(2), 30, 3, 'get_peers'),
  ...seen(hashOf(3), 30, 1),
  ...seen(hashOf('unresolved'), 30, 9),
];

export const messages = (method, direction, client, count) => ({
  ...{ type: 'traffic', time: T0, observer: '0123456789abcdef', method, direction, family: 'ipv4', client },
  ...{ messages: count, by_second: [count, ...Array(59).fill(0)] },
});
const traffic = [messages('ping', 'in', 'LT', 7), messages('ping', 'out', 'WR', 2), messages('reply', 'in', '', 3)];

const ofCrawl = { time: T0, site: 'zoo.test', crawl: '', case_sensitive: false };
const lists = { Otter: ['Badger', 'Heron', NASTY], Badger: ['Fox'], Heron: ['Fox', 'Otter'] };
const paths = [['Otter'], ...lists.Otter.map((name) => ['Otter', name]), ['Otter', 'Badger', 'Fox']];
const friends = [
  ...paths.map((path) => ({
    type: 'user',
    ...ofCrawl,
    name: path.at(-1),
    level: path.length - 1,
    path,
    status: 'fetched',
  })),
  ...Object.entries(lists).flatMap(([user, names]) =>
    names.map((friend, position) => ({ type: 'friendship', ...ofCrawl, user, friend, position })),
  ),
];

/** A store with a little of everything. */
export async function filledStore() {
  const store = await testStore();
  // Torznab gives only a recent estimate.
  const swarm = { type: 'swarm', time: Date.now() * 1000, infohash: hashOf(1), seeders: 4, leechers: 2 };
  await store.add([...torrents, ...sightings, ...traffic, ...friends, swarm]);
  return store;
}

/** Starts a command that serves, and gives its process with `url`. */
export async function serving(args, env = {}) {
  const child = start(args, { env: { WEIR_TOKEN: undefined, ...env } });
  const address = () => /serving (\S+)\/\n/.exec(child.output.err)?.[1];
  await vi.waitFor(() => address() ?? Promise.reject(new Error(child.output.err)), { timeout: 60_000 });
  return Object.assign(child, { url: address() });
}

/** Serves a test's store from this process, which costs much less than a command. Gives the address. */
export async function servingHere({ connection, data, clickhouse }, token) {
  const log = { info() {}, warn: console.warn };
  const server = await startServer(parseAddress('0', '127.0.0.1', token), {
    connection,
    log,
    location: { data, clickhouse },
  });
  atEnd(() => server.close());
  return server.url.slice(0, -1);
}
