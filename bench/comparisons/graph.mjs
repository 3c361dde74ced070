// Questions about a large friend graph, each from a command's start to its exit. The crawl takes its pages from the
// data folder, as if an earlier run had read them: that is quicker, and needs more memory, since it holds their index.
import assert from 'node:assert/strict';
import { appendFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { friendsOf } from '../friends/graph.mjs';
import { crawlArguments, startSite } from '../friends/support.mjs';
import { measureWeir } from '../measure.mjs';
import { scratch, seeded, sql, startWeir } from '../support.mjs';

const PAIRS = 5;
const nameOf = (id) => `member${id}`;

async function storeGraph(lists, data) {
  const site = await startSite(lists.length);
  await startWeir(crawlArguments(site, data, { max_level: 1 })).ended;
  const folder = join(data, 'friends');
  const file = readdirSync(folder).find((name) => name.endsWith('.jsonl'));
  const page = { number: 1, time: Date.now(), status: 'fetched' };
  const lines = lists.map(
    (list, id) => `${JSON.stringify({ user: nameOf(id), ...page, friends: list.map(nameOf) })}\n`,
  );
  while (lines.length > 0) appendFileSync(join(folder, file), lines.splice(-10_000).join(''));
  return measureWeir(crawlArguments(site, data)).finally(site.stop);
}

/** The user who is farthest from this one, by a plain breadth-first search. */
function farthestFrom(start, lists) {
  const levels = new Int32Array(lists.length).fill(-1);
  const queue = [start];
  levels[start] = 0;
  for (const user of queue) {
    for (const friend of lists[user]) {
      if (levels[friend] >= 0) continue;
      levels[friend] = levels[user] + 1;
      queue.push(friend);
    }
  }
  return { to: queue.at(-1), level: levels[queue.at(-1)] };
}

export default async function graph({ full }) {
  const users = full ? 1_000_000 : 100_000;
  const lists = Array.from({ length: users }, (_, id) => friendsOf(id, users));
  const friendships = lists.reduce((sum, list) => sum + list.length, 0);
  const data = scratch();
  const crawl = await storeGraph(lists, data);
  const counts = 'SELECT (SELECT count() FROM users) AS users, count() AS friendships FROM friendships';
  assert.deepEqual(await sql(counts, '--data', data), [{ users, friendships }]);

  const random = seeded(7);
  const paths = [];
  for (let pair = 0; pair < PAIRS; pair++) {
    const from = Math.floor(random() * users);
    const { to, level } = farthestFrom(from, lists);
    const { out, seconds } = await startWeir(['path', nameOf(from), nameOf(to), '--format=jsonl', '--data', data])
      .ended;
    assert.equal(JSON.parse(out).level, level);
    paths.push(seconds);
  }
  const timeOf = async (...args) => (await startWeir([...args, '--data', data]).ended).seconds;
  const rows = [
    { what: `seconds to store ${users} users and ${friendships} friendships`, weir: crawl.seconds },
    { what: 'peak MB of that crawl', weir: crawl.megabytes },
    { what: `seconds for a path to the farthest user, slowest of ${PAIRS}`, weir: Math.max(...paths), atMost: 5 },
    { what: 'seconds for path --all from the root', weir: await timeOf('path', nameOf(users - 1), '--all'), atMost: 5 },
    { what: 'seconds for mutual', weir: await timeOf('mutual', nameOf(7), nameOf(57)) },
  ];
  for (const report of ['components', 'pagerank']) {
    const { seconds, megabytes } = await measureWeir(['report', report, '--data', data]);
    rows.push({ what: `seconds for ${report}`, weir: seconds, atMost: 60 });
    rows.push({ what: `peak MB of ${report}`, weir: megabytes, atMost: 2000 });
  }
  return rows;
}
