import { hash, randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { join } from 'node:path';
import { defineSource } from '../engine/component.js';
import { WeirError } from '../base/errors.js';
import type { Stage } from '../engine/stage.js';
import { nameKey } from '../protocols/web/names.js';
import { SentAwayError } from '../protocols/web/polite-client.js';
import type { Site } from '../protocols/web/site.js';
import { Crawl } from './friends/crawl.js';
import { FriendLists } from './friends/friend-lists.js';
import { checkOptions, friendsOptions, siteOf, type FriendsOptions } from './friends/options.js';
import { SavedPages } from './friends/saved-pages.js';
import { connect, openArchive, warcRecorder } from './friends/transports.js';

export const friends = defineSource({
  name: 'friends',
  summary:
    "Crawls a site's friend lists breadth-first from one user, and gives each user's level and path. " +
    'A later run gives the whole graph again, and fetches only what is still unread.',
  gives: ['user', 'friendship'],
  records: true,
  options: friendsOptions,
  example: { url: 'https://example.com/{user}/friends', root: 'alice', friend: '#friends a', next: 'a[rel=next]' },
  check: checkOptions,
  async run(options, outlet, stage) {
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
      if (isLive && !stage.run.settings.dry) saved = await openSavedPages(options, site, stage, signal);
      const lists = new FriendLists(options, site, transport, saved, stage);
      await new Crawl(crawlId(options, saved), options, site, lists, stage).run(outlet);
    } catch (error) {
      throw error instanceof SentAwayError ? new WeirError(`${error.message}, so the crawl has stopped`) : error;
    } finally {
      ending.abort();
      await transport.close();
      saved?.close();
    }
  },
});

/** Pages are saved as they were read, so they serve any root, but only these selectors. */
async function openSavedPages(
  options: FriendsOptions,
  site: Site,
  stage: Stage,
  signal: AbortSignal,
): Promise<SavedPages> {
  const { url, page, friend, next, name_from, link, case_sensitive, refetch, max_age } = options;
  const { settings, clock } = stage.run;
  const isNewRecording = (await stage.run.use(warcRecorder))?.isNew;
  const reading = digestOf([url, page || '', friend, next || '', name_from, link || '', case_sensitive]);
  const path = join(settings.data, 'friends', `${site.name.replace(/[^\w.-]/g, '_').slice(0, 100)}-${reading}.jsonl`);
  const saved = await SavedPages.open(path, { refetch, oldest: clock.now() - (max_age ?? Infinity) }, signal);
  if (saved.damagedLines > 0)
    stage.warn(`${path} had ${saved.damagedLines} damaged lines; their pages are fetched again`);
  if (saved.size > 0) stage.info(`resuming with ${saved.size.toLocaleString('en')} pages from ${path}`);
  if (saved.size > 0 && isNewRecording) {
    stage.warn(`${settings.record} will lack the pages that were read before; max_age=0 fetches them again`);
  }
  return saved;
}

/** Runs with the same id can only add users and friendships to what the earlier ones gave. */
function crawlId(options: FriendsOptions, saved: SavedPages | undefined): string {
  const { root, case_sensitive, max_level, max_pages, refetch } = options;
  return digestOf([saved?.id ?? randomUUID(), nameKey(root, case_sensitive), max_level, max_pages, refetch]);
}

function digestOf(values: unknown[]): string {
  return hash('sha256', JSON.stringify(values)).slice(0, 16);
}
