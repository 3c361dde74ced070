// For tests that give an embedded store and a cluster the same rows, and expect the same answers of both.
import { selectRows } from '../../store/connection/connection.js';
import { openStore } from '../../store/open.js';
import { publicViews } from '../../store/schema/public-views.js';
import { hashOf, sighting, T0, torrent } from './events.js';
import { eventsOf, generateGraph } from './friend-site.js';
import { atEnd, scratch } from './scratch.js';
import { range } from './servers.js';

const HOUR = 3600e6;
const WORDS = ['Harbour', 'Lantern', 'Heron', 'Meadow', 'Über', '山水', 'Almanac'];
const nameOf = (n) =>
  `${WORDS[n % 7]} Light ${[`S0${1 + (n % 4)}E0${1 + (n % 9)} 720p.mkv`, `${1980 + (n % 11)} 1080p.mp4`, `${n}.epub`][n % 3]}`;
/** Every tenth is a hybrid, whose second hash mostly belongs to another shard. */
const secondHash = (n) => hashOf(`second ${n}`);
const graph = Object.fromEntries(
  Object.entries(generateGraph(40)).map(([name, friends]) => [name, friends.map((one) => one.toLowerCase())]),
);

/** More torrents with one word than a search ranks one by one, their activity, and three sites of friends, one with two roots. */
export const MIXED_EVENTS = [
  ...range(1100).map((n) =>
    torrent(n, {
      name: nameOf(n),
      ...(n % 10 === 0 && { infohash_v2: secondHash(n).padEnd(64, '0') }),
      ...(n % 50 === 1 && { fields: { shelf: `row ${n % 3}` } }),
    }),
  ),
  ...range(3000).map((n) =>
    sighting(n, {
      infohash: n % 13 === 0 ? secondHash((n % 7) * 10) : hashOf((n * n) % 1201),
      kind: n % 5 ? 'announce' : 'get_peers',
      time: T0 + (n % 60) * HOUR + n,
    }),
  ),
  ...range(40).map((n) => ({ type: 'swarm', time: T0, infohash: hashOf(n * 3), seeders: n, leechers: 1 })),
  ...range(4).flatMap((n) => eventsOf(`site${n % 3}.test`, graph, `member${n}`, { crawl: `crawl ${n}` })),
];

/** A store that is open until the test file ends. `flags` name it for a command. */
export async function opened({ clickhouse, cluster, flags = [] } = {}) {
  const location = { data: scratch(), clickhouse, cluster };
  const connection = await openStore(location, { log: { info() {}, warn() {} } });
  atEnd(() => connection.close());
  return { ...location, connection, flags: ['--data', location.data, ...flags] };
}

/** Every row of these views, or of all, in a fixed order. */
export async function contentsOf({ connection }, views) {
  const contents = {};
  for (const view of views ?? (await publicViews(connection)).map(({ name }) => name)) {
    const rows = await selectRows(connection, { sql: `SELECT * FROM ${view}` });
    contents[view] = rows.map((row) => JSON.stringify(row)).sort();
  }
  return contents;
}
