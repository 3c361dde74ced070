// The same crawl with Crawlee, set up for speed: nothing on disk, no sessions, no ramp-up. It prints each user's level.
// usage: node crawlee.mjs ORIGIN CONCURRENCY
import { CheerioCrawler, Configuration, log } from '@crawlee/cheerio';

const [origin, concurrency] = [process.argv[2], Number(process.argv[3])];
const lists = new Map([['member0', []]]);
const requestFor = (name) => ({ url: `${origin}/users/${name}/friends`, userData: { name } });

log.setLevel(log.LEVELS.ERROR);
const crawler = new CheerioCrawler(
  {
    minConcurrency: concurrency,
    maxConcurrency: concurrency,
    useSessionPool: false,
    persistCookiesPerSession: false,
    async requestHandler({ $, request }) {
      if ($('#profile').length === 0) return;
      const names = $('#friends a')
        .toArray()
        .map((link) => $(link).text().trim());
      lists.get(request.userData.name).push(...names);
      const unseen = names.filter((name) => !lists.has(name));
      for (const name of unseen) lists.set(name, []);
      const requests = unseen.map(requestFor);
      const next = $('a[rel=next]').attr('href');
      if (next)
        requests.push({ url: new URL(next, request.loadedUrl).href, userData: { name: request.userData.name } });
      if (requests.length > 0) await crawler.requestQueue.addRequests(requests);
    },
  },
  new Configuration({ persistStorage: false }),
);
await crawler.run([requestFor('member0')]);

const levels = new Map([['member0', 0]]);
for (const [name, level] of levels)
  for (const friend of lists.get(name)) if (!levels.has(friend)) levels.set(friend, level + 1);
console.log(JSON.stringify(Object.fromEntries(levels)));
