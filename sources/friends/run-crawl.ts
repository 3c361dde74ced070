import { setMaxListeners } from 'node:events';
import { WeirError } from '../../base/errors.js';
import type { Outlet } from '../../engine/source.js';
import type { Stage } from '../../engine/stage.js';
import type { Friendship, User } from '../../events/friends.js';
import { SentAwayError } from '../../protocols/web/reply.js';
import { Crawl } from './crawl.js';
import { FriendLists } from './friend-lists.js';
import { GraphEvents } from './graph-events.js';
import { LoginGuard } from './login-guard.js';
import { siteOf, withCaseRule, type GivenOptions } from './options.js';
import { OutageWatch } from './outage-watch.js';
import { PageFetcher } from './page-fetcher.js';
import { lookUpRoot } from './root-lookup.js';
import { noteCrawl, openSavedPages } from './saved-file.js';
import { randomId, type SavedPages } from './saved-pages.js';
import { openTransport } from './transports.js';

/** Puts a crawl's parts together, runs it, and closes them. */
export async function runCrawl(typed: GivenOptions, outlet: Outlet<User | Friendship>, stage: Stage): Promise<void> {
  const given = withCaseRule(typed);
  const { clock, settings } = stage.run;
  const site = siteOf(given);
  const isLive = given.warc.length === 0;
  // However the crawl ends, the waits and requests still under way end with it.
  const ending = new AbortController();
  const { signal } = ending;
  outlet.signal.addEventListener('abort', () => ending.abort(), { signal });
  setMaxListeners(0, signal);
  const transport = await openTransport(given, site, stage, signal);
  let saved: SavedPages | undefined;
  try {
    const root = await lookUpRoot(given, transport, stage);
    const options = { ...given, root: root.name };
    const mayReplaceCrawl = !settings.dry && noteCrawl(options, site, stage);
    if (isLive && !settings.dry) saved = await openSavedPages(options, site, stage, signal);
    const fetcher = new OutageWatch(options, site, new PageFetcher(options, site, transport, stage), stage, signal);
    const guard = new LoginGuard(options, fetcher, saved);
    const lists = new FriendLists(options, fetcher, saved, clock);
    const events = new GraphEvents(saved?.crawlId ?? randomId(), options, site, clock);
    const crawl = new Crawl({ options, root, site, lists, guard, events, mayReplaceCrawl }, stage);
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
}

async function isStored(outlet: Pick<Outlet<never>, 'deliver' | 'settled'>): Promise<boolean> {
  let isCommitted = false;
  await outlet.deliver([], () => (isCommitted = true));
  await outlet.settled();
  return isCommitted;
}
