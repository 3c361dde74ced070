// Peak memory of the friends pipeline with its embedded store. With --saved, the pages are written straight into the
// data folder, as if an earlier run had read them: that is far quicker, and the run has to hold their index as well.
// usage: node bench/friends/memory.mjs [USERS] [--saved]
import { appendFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { megabytes, scratch, sql, startWeir } from '../support.mjs';
import { friendsOf } from './graph.mjs';
import { startCrawl, startSite } from './support.mjs';

const { values, positionals } = parseArgs({ options: { saved: { type: 'boolean' } }, allowPositionals: true });
const users = Number(positionals[0] ?? 1_000_000);
const [site, data] = [await startSite(users), scratch()];

if (values.saved) {
  await startCrawl(site, data, { max_level: 1 }).ended;
  const folder = join(data, 'friends');
  const file = join(
    folder,
    readdirSync(folder).find((name) => name.endsWith('.jsonl')),
  );
  const lines = Array.from({ length: users }, (_, id) => {
    const friends = friendsOf(id, users).map((friend) => `member${friend}`);
    return `${JSON.stringify({ user: `member${id}`, number: 1, time: Date.now(), status: 'fetched', friends })}\n`;
  });
  while (lines.length > 0) appendFileSync(file, lines.splice(-10_000).join(''));
}

const crawl = startCrawl(site, data);
let peak = 0;
const watch = setInterval(() => (peak = megabytes(crawl.pid, 'VmHWM') || peak), 100);
crawl.on('exit', () => clearInterval(watch));
const { seconds } = await crawl.ended;
console.log(`peak ${Math.round(peak)} MB, ${Math.round(seconds)} s`);
const counts = `SELECT (SELECT countIf(status = 'fetched') FROM users) AS users, count() AS friendships FROM friendships`;
console.log(await sql(counts, '--data', data));
const path = await startWeir(['path', `member${users - 1}`, '--all', '--data', data]).ended;
console.log(`weir path --all: ${path.seconds.toFixed(1)} s, ${path.err.trim()}`);
process.exit();
