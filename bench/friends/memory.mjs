// Peak memory of the friends pipeline with its embedded store: for a crawl, and for a second run over the saved pages.
// usage: node bench/friends/memory.mjs [USERS]
import { megabytes, scratch, sql, startWeir } from '../support.mjs';
import { startCrawl, startSite } from './support.mjs';

const users = Number(process.argv[2] ?? 1_000_000);
const [site, data] = [await startSite(users), scratch()];
for (const what of ['crawl', 'second run']) {
  const crawl = startCrawl(site, data);
  let peak = 0;
  const watch = setInterval(() => (peak = megabytes(crawl.pid, 'VmHWM') || peak), 100);
  crawl.on('exit', () => clearInterval(watch));
  const { seconds } = await crawl.ended;
  const counts = `SELECT (SELECT countIf(status = 'fetched') FROM users) AS users, count() AS friendships FROM friendships`;
  const [stored] = await sql(counts, '--data', data);
  console.log(what, {
    ...stored,
    requests: await site.requests(),
    seconds: Math.round(seconds),
    peakMB: Math.round(peak),
  });
}
const { seconds, err } = await startWeir(['path', `member${users - 1}`, '--all', '--data', data]).ended;
console.log(`weir path --all: ${seconds.toFixed(1)} s, ${err.trim()}`);
process.exit();
