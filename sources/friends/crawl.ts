import { increasingTime } from '../../base/clock.js';
import { setImmediate } from 'node:timers/promises';
import { WeirError } from '../../base/errors.js';
import type { Friendship, User } from '../../events/index.js';
import type { Outlet } from '../../engine/source.js';
import type { Stage } from '../../engine/stage.js';
import { nameKey } from '../../protocols/web/names.js';
import type { Site } from '../../protocols/web/site.js';
import type { FriendList, FriendLists } from './friend-lists.js';
import { inOrder } from './in-order.js';
import type { FriendsOptions } from './options.js';
import { CrawlProgress } from './progress.js';
import { UserTree } from './user-tree.js';

/** This many new failures with no success between them mean that the site is down, or has shut us out. */
const MAX_FAILURES_IN_A_ROW = 50;
const MAX_WARNINGS = 20;
/** Saved and archived pages need no waiting, so signals and sinks must be given a turn. */
const USERS_PER_TURN = 256;

/**
 * A breadth-first search. Lists are read several at a time but applied in the queue's order, so timing decides nothing.
 * Every run starts at the root: over saved pages that is quick, and it puts right whatever a retried user changes.
 */
export class Crawl {
  private readonly tree: UserTree;
  private readonly progress: CrawlProgress;
  private readonly maxLevel: number;
  private nextTime: (() => number) | undefined;
  private failuresInARow = 0;
  private warnings = 0;

  constructor(
    private readonly id: string,
    private readonly options: FriendsOptions,
    private readonly site: Site,
    private readonly lists: FriendLists,
    private readonly stage: Stage,
  ) {
    this.tree = new UserTree(options.root, options.case_sensitive);
    this.progress = new CrawlProgress(stage);
    this.maxLevel = options.max_level ?? Infinity;
  }

  async run(outlet: Outlet<User | Friendship>): Promise<void> {
    const { tree, options } = this;
    if (this.plan(0) && this.maxLevel === 0) return outlet.deliver([this.userEvent(0, [options.root], 'queued')]);
    const lists = inOrder({
      concurrency: options.concurrency,
      exists: (id) => id < tree.size && tree.levelOf(id) < this.maxLevel,
      perform: (id) => this.read(id),
      weigh: (list) => list.friends.length,
    });
    for await (const [id, list] of lists) {
      if (id === 0) this.checkRoot(list);
      this.report(id, list);
      await outlet.deliver(this.apply(id, list));
      if (id % USERS_PER_TURN === 0) await setImmediate();
      if (outlet.signal.aborted) return;
    }
    if (options.next && !this.lists.hasSeenNext) {
      this.stage.warn(`the "next" selector (${options.next}) found no link on any page, so each list had one page`);
    }
  }

  private async read(id: number): Promise<FriendList> {
    const name = this.tree.nameOf(id);
    const state = this.lists.stateOf(nameKey(name, this.options.case_sensitive));
    const list = await this.lists.read(name);
    if (state === 'saved') return list;
    this.progress.fetchEnded();
    // Users who failed before don't count, or enough of them would stop every later run.
    if (list.status !== 'failed') this.failuresInARow = 0;
    else if (!state && this.options.warc.length === 0 && ++this.failuresInARow === MAX_FAILURES_IN_A_ROW) {
      throw new WeirError(
        `${MAX_FAILURES_IN_A_ROW} users in a row failed on ${this.site.name} (${list.reason}). Run it again later to resume.`,
      );
    }
    return list;
  }

  /** Comes before any event, so that a mistyped root or selector leaves the stored graph alone. */
  private checkRoot({ status, friends, reason }: FriendList): void {
    const { root, friend, name_from } = this.options;
    if (friends.length > 0) return;
    this.lists.markFailed(root);
    const found = this.stage.drops.has('link without a name') ? `links with no name in their ${name_from}` : 'nothing';
    const cause = status === 'fetched' ? `the "friend" selector (${friend}) found ${found}` : reason;
    throw new WeirError(
      `can't start from "${root}" at ${this.site.urlOf(root)?.href}: ${cause ?? 'it failed earlier'}`,
    );
  }

  private report(id: number, { status, reason }: FriendList): void {
    const { stage } = this;
    const name = this.tree.nameOf(id);
    if (status === 'failed')
      stage.fail(this.site.urlOf(name)?.href ?? name, `${name}: ${reason ?? 'it failed earlier'}`);
    else if (status === 'queued') stage.drop('user not in the archive');
    else if (status === 'fetched' && reason !== undefined) {
      stage.drop('rest of a list');
      if (this.warnings++ < MAX_WARNINGS) stage.warn(`the list of ${name} is cut short: ${reason}`);
    }
  }

  private apply(id: number, { status, friends }: FriendList): (User | Friendship)[] {
    const { tree } = this;
    const path = tree.pathOf(id);
    const event = this.userEvent(id, path, status);
    const { time, site, crawl, case_sensitive, name: user } = event;
    const events: (User | Friendship)[] = [event];
    friends.forEach((name, position) => {
      let friendId = tree.idOf(name);
      if (friendId === undefined) {
        friendId = tree.add(name, id);
        if (this.plan(friendId)) events.push(this.userEvent(friendId, [...path, name], 'queued'));
      }
      events.push({
        type: 'friendship',
        time,
        site,
        crawl,
        case_sensitive,
        user,
        friend: tree.nameOf(friendId),
        position,
      });
    });
    this.progress.userDone(event.level, tree.size);
    return events;
  }

  /** Tells whether a new user has to wait. One with a saved page doesn't, and must not fall back to `queued`. */
  private plan(id: number): boolean {
    if (this.tree.levelOf(id) >= this.maxLevel) return true;
    if (this.lists.stateOf(nameKey(this.tree.nameOf(id), this.options.case_sensitive)) === 'saved') return false;
    this.progress.fetchPlanned();
    return true;
  }

  private userEvent(id: number, path: string[], status: User['status']): User {
    const { site, case_sensitive } = this.options;
    // The later of two events holds, so no two may share a time.
    this.nextTime ??= increasingTime(this.stage.run.clock);
    return {
      type: 'user',
      time: this.nextTime(),
      site: site || this.site.name,
      crawl: this.id,
      case_sensitive,
      name: this.tree.nameOf(id),
      level: path.length - 1,
      path,
      status,
    };
  }
}
