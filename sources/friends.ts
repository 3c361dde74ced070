import { setMaxListeners } from 'node:events';
import { WeirError } from '../base/errors.js';
import { defineSource } from '../engine/component.js';
import type { Outlet } from '../engine/source.js';
import { SentAwayError } from '../protocols/web/polite-client.js';
import { Crawl } from './friends/crawl.js';
import { FriendLists } from './friends/friend-lists.js';
import { GraphEvents } from './friends/graph-events.js';
import { LoginGuard } from './friends/login-guard.js';
import { checkOptions, friendsOptions, siteOf } from './friends/options.js';
import { PageFetcher } from './friends/page-fetcher.js';
import { openSavedPages } from './friends/saved-file.js';
import { randomId, type SavedPages } from './friends/saved-pages.js';
import { connect, openArchive } from './friends/transports.js';

export const friends = defineSource({
  name: 'friends',
  summary:
    "Crawls a site's friend lists, in HTML or JSON, breadth-first from one user, and gives each user's level and path. " +
    'A later run gives the whole graph again, and fetches only what is still unread.',
  delivery: 'Every run gives the whole graph again from its saved pages, so events are repeated and none is lost.',
  gives: ['user', 'friendship'],
  records: true,
  options: friendsOptions,
  example: { url: 'https://example.com/{user}/friends', root: 'alice', friend: '#friends a', next: 'a[rel=next]' },
  check: checkOptions,
  async run(options, outlet, stage) {
    const { clock, settings } = stage.run;
    const site = siteOf(options);
    const isLive = options.warc.length === 0;
    // However the crawl ends, the waits and requests still under way end with it.
    const ending = new AbortController();
    const { signal } = ending;
    outlet.signal.addEventListener('abort', () => ending.abort(), { signal });
    setMaxListeners(0, signal);
    const transport = await (isLive ? connect(options, stage, signal) : openArchive(options, site, stage, signal));
    let saved: SavedPages | undefined;
    try {
      if (isLive && !settings.dry) saved = await openSavedPages(options, site, stage, signal);
      const fetcher = new PageFetcher(options, site, transport, stage);
      const guard = new LoginGuard(options, fetcher, saved);
      const lists = new FriendLists(options, fetcher, saved, clock);
      const events = new GraphEvents(saved?.crawlId ?? randomId(), options, site, clock);
      const crawl = new Crawl({ options, site, lists, guard, events, replacesCrawl: !!saved?.replacesCrawl }, stage);
      const isWhole = await crawl.run(outlet).finally(() => guard.close());
      // The older lists are all that changes can be told from, so they stay until those are stored.
      if (isWhole && saved?.hasRetired && (await isStored(outlet))) saved.compact();
    } catch (error) {
      throw error instanceof SentAwayError ? new WeirError(`${error.message}, so the crawl has stopped`) : error;
    } finally {
      ending.abort();
      await transport.close();
      await saved?.close();
    }
  },
});

async function isStored(outlet: Pick<Outlet<never>, 'deliver' | 'settled'>): Promise<boolean> {
  let isCommitted = false;
  await outlet.deliver([], () => (isCommitted = true));
  await outlet.settled();
  return isCommitted;
}
