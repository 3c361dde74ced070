import { WeirError } from '../../base/errors.js';
import type { Stage } from '../../engine/stage.js';
import type { Transport } from '../../protocols/web/reply.js';
import type { Friend } from './list-reading.js';
import { lookupOf, type FriendsOptions } from './options.js';
import { PageFetcher } from './page-fetcher.js';

/** The root as a list would show them. The `lookup` page is read as a list of that one entry. */
export async function lookUpRoot(options: FriendsOptions, transport: Transport, stage: Stage): Promise<Friend> {
  const { root, lookup } = options;
  if (!lookup?.reveal()) return { name: root };
  const site = lookupOf(options);
  const oneEntry = { ...options, friend: '$', page: undefined, private: undefined, fields: undefined };
  const fetcher = new PageFetcher(oneEntry, site, transport, stage);
  const typed = await fetcher.fetch(root);
  // People copy a handle with the @ that sites show before it. Some APIs take that, and some refuse it.
  const isMarked = typed.content.friends.length === 0 && /^@./.test(root);
  const { content, whyEmpty } = isMarked ? await fetcher.fetch(root.slice(1)) : typed;
  const [name] = content.friends;
  if (name !== undefined) return { name, ...content.about?.[0] };
  throw new WeirError(`can't look up "${root}" at ${site.urlOf(root)?.href}: ${whyEmpty ?? content.reason}`);
}
