// Reading a friend page is pure. A URL can't pass between threads, so here it is text.
import { LRUCache } from 'lru-cache';
import { perform } from '../../base/threads.js';
import type { Page } from './browser.js';
import { FriendPageReader, type FriendPage, type PageLayout } from './friend-page.js';
import { Site } from './site.js';

type SentPage = Omit<Page, 'url' | 'content'> & { url: string; content: Uint8Array };
type SentReading = Omit<FriendPage, 'next' | 'refresh'> & { next: string | undefined; refresh: string | undefined };
type Reader = [site: ConstructorParameters<typeof Site>, layout: PageLayout];

/** By their JSON. Compiling the selectors takes longer than a page does. */
const readers = new LRUCache<string, FriendPageReader>({ max: 100 });

/** Gives a function that reads pages on any thread. It throws a `PageError` for one that can't be read. */
export function friendPageReading(site: Site, layout: PageLayout): (page: Page) => Promise<FriendPage> {
  const reader = JSON.stringify([site.given, layout] satisfies Reader);
  const task = { module: import.meta.url, work: readSentPage };
  const urlOf = (href: string | undefined): URL | undefined => (href === undefined ? undefined : new URL(href));
  return async (page) => {
    const found = await perform(task, { reader, page: { ...page, url: page.url.href } });
    return { ...found, next: urlOf(found.next), refresh: urlOf(found.refresh) };
  };
}

export function readSentPage({ reader, page }: { reader: string; page: SentPage }): SentReading {
  let known = readers.get(reader);
  if (!known) {
    const [site, layout] = JSON.parse(reader) as Reader;
    readers.set(reader, (known = new FriendPageReader(new Site(...site), layout)));
  }
  const { buffer, byteOffset, length } = page.content;
  const found = known.read({ ...page, url: new URL(page.url), content: Buffer.from(buffer, byteOffset, length) });
  return { ...found, next: found.next?.href, refresh: found.refresh?.href };
}
