// Pages that format 2 saved under other options than the same command has today, and how they are carried over.

import { renameSync, rmSync } from 'node:fs';
import { nameKey } from '../../protocols/web/names.js';
import { LineFile } from './line-file.js';
import type { Friend } from './list-reading.js';
import { isJson, layoutOf, type FriendsOptions } from './options.js';
import { readLine, type SavedPage } from './saved-pages.js';

export interface EarlierLayout {
  options: FriendsOptions;
  /** An entry of such a page, as it is read today. */
  convert(friend: Friend): Friend;
  /** Whether a name could pass from one user to another. */
  namesMove?: boolean;
}

const withHandle = (friend: Friend, handle: string | undefined): Friend =>
  handle === undefined ? friend : { ...friend, fields: { ...friend.fields, handle } };

/** Letter case was ignored in JSON too, the `bluesky` pipeline went by handle, and `mastodon` read less of an entry. */
export function earlierLayouts(today: FriendsOptions): EarlierLayout[] {
  if (!isJson(today) || !today.isCaseAssumed) return [];
  const options = { ...today, case_sensitive: false };
  const layouts: EarlierLayout[] = [{ options, convert: (friend) => friend }];
  const { handle, ...friend_fields } = layoutOf(today).friendFields ?? {};
  if (handle && today.name_from === '$.did') {
    layouts.push({
      options: { ...options, friend_fields, name_from: "$[?@ == $.handle && @ != 'handle.invalid', 'did']" },
      convert: (old) => {
        const name = old.fields?.did ?? old.name;
        return withHandle({ ...old, name }, name === old.name ? undefined : old.name);
      },
      namesMove: true,
    });
  }
  if (handle === '$.acct') {
    layouts.push({
      options: { ...options, friend_fields, friend_private: '$.hide_collections', friend_partial: undefined },
      convert: (old) => ({ ...withHandle(old, old.fields?.name), partial: old.fields?.name?.includes('@') }),
    });
  }
  return layouts;
}

/**
 * Writes the pages of `from` to `to` under today's names. A page whose user the lists leave in doubt is left out, and
 * so fetched again: given to the wrong user, it would show changes that never happened. Gives the number left out.
 */
export async function carryOver(
  from: string,
  to: string,
  layout: EarlierLayout,
  root: string,
  signal: AbortSignal,
): Promise<number> {
  /** For each earlier key, the one name that it has today, and when a list first said so. */
  const owners = new Map<string, { name: string | undefined; since: number }>();
  const roots = new Set<string>();
  await eachLine(from, signal, ({ page, header }) => {
    if (header?.scope) roots.add(header.scope.root);
    for (const entry of page ? entriesOf(page) : []) {
      const [key, { name }] = [nameKey(entry.name), layout.convert(entry)];
      const known = owners.get(key);
      if (!known) owners.set(key, { name, since: page?.time ?? 0 });
      else if (known.name !== name) known.name = undefined;
    }
  });
  const ownerOf = ({ user, time }: SavedPage): string | undefined => {
    const owner = owners.get(user);
    if (user === nameKey(root) && (!owner || owner.name !== undefined)) return root;
    // A root's page is read before any list that has them.
    return owner && (!layout.namesMove || owner.since <= time || roots.has(user)) ? owner.name : undefined;
  };

  const draft = `${to}.new`;
  rmSync(draft, { force: true });
  const copy = new LineFile(draft);
  let leftOut = 0;
  await eachLine(from, signal, ({ page }) => {
    if (!page) return;
    const user = ownerOf(page);
    if (user === undefined) return void leftOut++;
    const entries = entriesOf(page).map((entry) => layout.convert(entry));
    const about = page.about && entries.map(({ fields, hidden, partial }) => ({ fields, hidden, partial }));
    copy.append(JSON.stringify({ ...page, user, friends: entries.map(({ name }) => name), about }));
  }).finally(() => copy.close());
  renameSync(draft, to);
  return leftOut;
}

const entriesOf = ({ friends, about }: SavedPage): Friend[] => friends.map((name, at) => ({ name, ...about?.[at] }));

async function eachLine(
  path: string,
  signal: AbortSignal,
  use: (line: ReturnType<typeof readLine>) => void,
): Promise<void> {
  const file = new LineFile(path);
  await file.scan((text) => use(readLine(text)), signal).finally(() => file.close());
}
