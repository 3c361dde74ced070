// A friend crawl with no delay, from start to exit, beside Crawlee's CheerioCrawler. Weir also stores what it finds.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { CONCURRENCY, crawlArguments, startSite } from '../friends/support.mjs';
import { root, scratch, sideBySide, sql, start, startWeir } from '../support.mjs';

const folder = join(root, 'bench/friends');

async function compare(users, pageBytes) {
  const site = await startSite(users, pageBytes);
  const levels = {};
  const { weir, other } = await sideBySide(1, {
    async weir() {
      const data = scratch();
      const { seconds } = await startWeir(crawlArguments(site, data)).ended;
      const rows = await sql('SELECT name, level FROM users', '--data', data);
      levels.weir = Object.fromEntries(rows.map(({ name, level }) => [name, level]));
      return (await site.requests()) / seconds;
    },
    async other() {
      const args = [join(folder, 'crawlee.mjs'), site.origin, String(CONCURRENCY)];
      const { seconds, out } = await start(process.execPath, args, { cwd: scratch() }).ended;
      levels.other = JSON.parse(out);
      return (await site.requests()) / seconds;
    },
  });
  site.stop();
  assert.equal(Object.keys(levels.weir).length, users);
  assert.deepEqual(levels.weir, levels.other, 'the two crawls found different levels');
  return { weir, beside: 'Crawlee', other };
}

export default async function friends({ full }) {
  if (!existsSync(join(folder, 'node_modules')))
    await start('npm', ['install', '--no-package-lock'], { cwd: folder }).ended;
  const [users, usersWithTinyPages] = full ? [10_000, 30_000] : [3000, 3000];
  return [
    { what: `30 kB pages a second, ${users} users`, ...(await compare(users, 30_000)), atLeast: 3 },
    { what: `0.5 kB pages a second, ${usersWithTinyPages} users`, ...(await compare(usersWithTinyPages, 0)) },
  ];
}
