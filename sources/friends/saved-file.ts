import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { causeOf, WeirError } from '../../base/errors.js';
import type { Stage } from '../../engine/stage.js';
import { nameKey } from '../../protocols/web/names.js';
import type { Site } from '../../protocols/web/site.js';
import { warcRecorder } from '../../services/web-transport.js';
import { carryOver, earlierLayouts } from './earlier-pages.js';
import { layoutOf, linksOf, type FriendsOptions } from './options.js';
import { lockPages, SavedPages } from './saved-pages.js';

const folderOf = (stage: Stage): string => join(stage.run.settings.data, 'friends');
const prefixOf = (site: Site): string => `${site.name.replace(/[^\w.-]/g, '_').slice(0, 100)}-`;

/** Tells whether the data folder has seen a crawl of this site. One of an archive saves no pages, so it leaves a mark. */
export function noteCrawl({ warc }: FriendsOptions, site: Site, stage: Stage): boolean {
  const [folder, prefix] = [folderOf(stage), prefixOf(site)];
  try {
    mkdirSync(folder, { recursive: true });
    const isKnown = readdirSync(folder).some((name) => name.startsWith(prefix));
    if (!isKnown && warc.length > 0) writeFileSync(join(folder, `${prefix}archive`), '');
    return isKnown;
  } catch (error) {
    throw new WeirError(`can't use ${folder}: ${causeOf(error)}`);
  }
}

/** Pages are saved as they were read, so they serve any root, but only these selectors and this name for the site. */
export async function openSavedPages(
  options: FriendsOptions,
  site: Site,
  stage: Stage,
  signal: AbortSignal,
): Promise<SavedPages> {
  const { root, case_sensitive, max_level: maxLevel, max_pages: maxPages, refetch, max_age } = options;
  const { settings, clock } = stage.run;
  const isNewRecording = (await stage.run.use(warcRecorder))?.isNew;
  const path = pathOf(options, site, stage);
  if (!existsSync(path)) await takeEarlierPages(path, options, site, stage, signal);
  const reuse = { refetch, oldest: clock.now() - (max_age ?? Infinity) };
  const saved = await SavedPages.open(path, reuse, { root: nameKey(root, case_sensitive), maxLevel, maxPages }, signal);
  const lists = saved.reusableLists;
  if (saved.damagedLines > 0)
    stage.warn(`${path} had ${saved.damagedLines} damaged lines; their pages are fetched again`);
  if (lists > 0) stage.info(`resuming with ${lists.toLocaleString('en')} lists from ${path}`);
  if (saved.replacesCrawl) stage.info('this is a new reading: the views keep the earlier one until it is whole');
  if (lists > 0 && isNewRecording) {
    stage.warn(`${settings.record} will lack the pages that were read before; max_age=0 fetches them again`);
  }
  return saved;
}

/** The earlier file stays, for a pipeline that still has the earlier options. */
async function takeEarlierPages(
  path: string,
  options: FriendsOptions,
  site: Site,
  stage: Stage,
  signal: AbortSignal,
): Promise<void> {
  const layout = earlierLayouts(options).find((one) => existsSync(pathOf(one.options, site, stage)));
  if (!layout) return;
  const earlier = pathOf(layout.options, site, stage);
  const unlock = lockPages(earlier);
  try {
    const leftOut = await carryOver(earlier, path, layout, options.root, signal);
    const doubted = leftOut > 0 ? `, but for ${leftOut.toLocaleString('en')} whose users are in doubt` : '';
    stage.info(`took over the pages of ${earlier}${doubted}`);
  } catch (error) {
    throw signal.aborted || error instanceof WeirError
      ? error
      : new WeirError(`can't use ${earlier}: ${causeOf(error)}`);
  } finally {
    unlock();
  }
}

function pathOf(options: FriendsOptions, site: Site, stage: Stage): string {
  const { url, page, friend, next, name_from, case_sensitive, format, cursor, encoding } = options;
  const fileFor = (values: unknown[]): string =>
    join(folderOf(stage), `${prefixOf(site)}${hash('sha256', JSON.stringify(values)).slice(0, 16)}.jsonl`);
  const basics = [url.reveal(), page || '', friend, next || '', name_from, linksOf(options).join('\n'), case_sensitive];
  const layout = layoutOf(options);
  const selectors = [layout.fields, layout.friendFields].map((fields = {}) => Object.entries(fields).sort().join());
  const further = [format === 'json', cursor, encoding, options.private, options.friend_private, ...selectors];
  if (options.script) further.push(options.script);
  if (options.friend_partial) further.push(`partial ${options.friend_partial}`);
  const path = fileFor([...basics, options.site || site.name, ...further.map((value) => value || '')]);

  // A file of format 1 doesn't tell which name the site had, so it goes to the first run that can use it.
  const unnamed = fileFor(basics);
  if (!existsSync(path) && existsSync(unnamed) && !further.some(Boolean)) {
    renameSync(unnamed, path);
    if (options.site)
      stage.warn(`the saved pages are taken to be those of "${options.site}"; max_age=0 fetches them again`);
  }
  return path;
}
