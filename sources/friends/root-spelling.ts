import { isDeepStrictEqual } from 'node:util';
import { WeirError } from '../../base/errors.js';
import { nameKey } from '../../protocols/web/names.js';
import type { FriendList, FriendLists } from './friend-lists.js';
import type { FriendsOptions } from './options.js';
import type { UserTree } from './user-tree.js';

/**
 * The root is the one name that the user typed, and an API that lists `ann` may well answer for `Ann`. Where nobody has
 * said that letter case matters, the site settles it: the two are one user if a third spelling gives the root's list too.
 */
export class RootSpelling {
  private isSettled: boolean;
  private rootFriends: string[] | undefined;

  constructor(
    private readonly options: FriendsOptions,
    private readonly lists: FriendLists,
    private readonly tree: UserTree,
  ) {
    this.isSettled = !options.case_sensitive || !options.isCaseAssumed || Boolean(options.lookup?.reveal());
  }

  /** Takes lists in the crawl's order, before their friends are added to the tree. */
  async note(list: FriendList): Promise<void> {
    if (this.isSettled) return;
    const { root, warc } = this.options;
    this.rootFriends ??= namesOn(list);
    const alike = namesOn(list).filter((name) => nameKey(name) === nameKey(root));
    const [listed] = alike;
    this.isSettled = listed !== undefined;
    if (listed === undefined || alike.includes(root)) return;

    const spellings = [
      root.toUpperCase(),
      root.toLowerCase(),
      root.charAt(0).toLowerCase() + root.slice(1).toUpperCase(),
    ];
    const third = await this.lists.read({ name: spellings.find((one) => one !== root && one !== listed) ?? listed });
    if (third.status === 'failed') {
      throw new WeirError(
        `can't tell whether "${root}" is "${listed}": ${third.reason}. Run it again, or set case_sensitive`,
      );
    }
    // A recording lacks that page only if its crawl ignored letter case.
    const isUnrecorded = third.status === 'queued' && warc.length > 0;
    if (isUnrecorded || isDeepStrictEqual(namesOn(third), this.rootFriends)) this.tree.addRootAlias(listed);
  }
}

const namesOn = ({ friends }: FriendList): string[] => friends.map(({ name }) => name);
