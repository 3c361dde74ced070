import { setImmediate } from 'node:timers/promises';
import { WeirError } from '../../base/errors.js';
import type { Outlet } from '../../engine/source.js';
import type { Stage } from '../../engine/stage.js';
import type { Friendship, User } from '../../events/friends.js';
import type { Site } from '../../protocols/web/site.js';
import { merged, type FriendList, type FriendLists } from './friend-lists.js';
import type { GraphEvents } from './graph-events.js';
import { inOrder } from './in-order.js';
import { readCount } from './list-length.js';
import type { Friend } from './list-reading.js';
import type { LoginGuard } from './login-guard.js';
import { isJson, type FriendsOptions } from './options.js';
import { CrawlProgress } from './progress.js';
import { RootSpelling } from './root-spelling.js';
import { UserTree } from './user-tree.js';

/** This many new failures with no success between them mean that only a few of the site's pages work. */
const MAX_FAILURES_IN_A_ROW = 50;
const MAX_WARNINGS = 20;
/** Saved and archived pages need no waiting, so signals and sinks must be given a turn. */
const USERS_PER_TURN = 256;

type GraphEvent = User | Friendship;

export interface CrawlParts {
  options: FriendsOptions;
  root: Friend;
  site: Site;
  lists: FriendLists;
  guard: LoginGuard;
  events: GraphEvents;
  /** Whether an earlier crawl of the site may be waiting to be replaced. */
  mayReplaceCrawl: boolean;
}

/**
 * A breadth-first search. Lists are read several at a time but applied in the queue's order, so timing decides nothing.
 * Every run starts at the root: over saved pages that is quick, and it puts right whatever a retried user changes.
 */
export class Crawl {
  private readonly tree: UserTree;
  private readonly progress: CrawlProgress;
  private readonly maxLevel: number;
  /** The root's latest event, and its first friendship. */
  private root: { user: User; friendship: Friendship | undefined; isListed: boolean } | undefined;
  private failuresInARow = 0;
  private warnings = 0;

  constructor(
    private readonly parts: CrawlParts,
    private readonly stage: Stage,
  ) {
    const { options, root } = parts;
    this.tree = new UserTree(root.name, options.case_sensitive);
    this.tree.remember(0, root);
    this.progress = new CrawlProgress(stage);
    this.maxLevel = options.max_level ?? Infinity;
  }

  /** Tells whether it came to its end. */
  run(outlet: Outlet<GraphEvent>): Promise<boolean> {
    return this.search(outlet).finally(() => this.progress.reportRemainder());
  }

  private async search(outlet: Outlet<GraphEvent>): Promise<boolean> {
    const { tree } = this;
    const { options, root, guard, events } = this.parts;
    const spelling = new RootSpelling(options, this.parts.lists, tree);
    if (this.plan(0, root) && this.maxLevel === 0) {
      await outlet.deliver(this.asLast([events.user({ path: [root.name], status: 'queued', fields: root.fields })]));
      return true;
    }
    const exists = (id: number): boolean => id < tree.size && tree.levelOf(id) < this.maxLevel;
    const lists = inOrder({
      concurrency: options.concurrency,
      exists,
      perform: (id) => this.read(id),
      weigh: (list) => list.friends.length,
    });
    for await (const [id, list] of lists) {
      if (id === 0) this.checkRoot(list);
      await spelling.note(list);
      const batch = (await guard.admit(list)).flatMap((one) => this.apply(one));
      if (exists(id + 1)) await outlet.deliver(batch);
      else await outlet.deliver(this.asLast([...batch, ...(await guard.finish()).flatMap((one) => this.apply(one))]));
      if (id % USERS_PER_TURN === 0) await setImmediate();
      if (outlet.signal.aborted) return false;
    }
    if (options.next && !this.parts.lists.hasSeenNext && !isJson(options)) {
      this.stage.warn(`the "next" selector (${options.next}) found no link on any page, so each list had one page`);
    }
    return true;
  }

  private async read(id: number): Promise<FriendList> {
    const { lists, options, site } = this.parts;
    const friend = this.tree.take(id);
    const state = lists.stateOf(friend.name);
    const list = await lists.read(friend);
    if (state === 'saved' || friend.hidden) return list;
    this.progress.fetchEnded();
    // Users who failed before don't count, or enough of them would stop every later run.
    if (list.status !== 'failed') this.failuresInARow = 0;
    else if (state !== 'to refetch' && options.warc.length === 0 && ++this.failuresInARow === MAX_FAILURES_IN_A_ROW) {
      throw new WeirError(
        `${MAX_FAILURES_IN_A_ROW} users in a row failed on ${site.name} (${list.reason}). Run it again later to resume.`,
      );
    }
    return list;
  }

  /** Comes before any event, so that a mistyped root or selector leaves the stored graph alone. */
  private checkRoot({ name, status, length, reason, answer, hadFriends }: FriendList): void {
    if (status !== 'failed' && length > 0) return;
    const { lists, site } = this.parts;
    if (!answer) lists.markFailed(name);
    const cause =
      (status === 'partial' ? reason : answer?.whyEmpty) ??
      reason ??
      (status === 'fetched' ? 'its list was empty' : 'it failed earlier');
    const advice = answer && (hadFriends || answer.ledTo) ? '. The login may have expired' : '';
    throw new WeirError(`can't start from "${name}" at ${site.urlOf(name)?.href}: ${cause}${advice}`);
  }

  private report({ name, status, reason, isCut, statedCount }: FriendList): void {
    const { stage } = this;
    if (status === 'failed')
      stage.fail(this.parts.site.urlOf(name)?.href ?? name, `${name}: ${reason ?? 'it failed earlier'}`);
    else if (status === 'queued') stage.drop('user not in the archive');
    else if (status === 'partial') {
      stage.drop('rest of a list');
      if (isCut) this.warn(`the list of ${name} is cut short: ${reason}`);
    } else if (statedCount !== undefined && readCount(statedCount) === undefined) {
      stage.drop('stated length that is no number');
      this.warn(`the list of ${name} can't be compared with its stated length, "${statedCount}"`);
    }
  }

  private warn(message: string): void {
    if (this.warnings++ < MAX_WARNINGS) this.stage.warn(message);
  }

  private apply(list: FriendList): GraphEvent[] {
    const { tree } = this;
    const { events } = this.parts;
    const id = tree.idOf(list.name) ?? 0;
    const path = tree.pathOf(id);
    this.report(list);
    events.listsRead++;
    const user = events.user({ path, status: list.status, fields: list.fields, changes: list.changes });
    const made: GraphEvent[] = [user];
    list.friends.forEach((friend, position) => {
      const friendId = tree.idOf(friend.name) ?? this.add(friend, id, path, made);
      made.push(events.friendship(user, tree.nameOf(friendId), position));
      if (friendId === 0) this.describeRoot(friend, made);
    });
    this.root ??= { user, friendship: made.find((event) => event.type === 'friendship'), isListed: false };
    this.progress.listEnded(user.level, list);
    return made;
  }

  private add(friend: Friend, parent: number, parentPath: string[], made: GraphEvent[]): number {
    const { name, fields } = friend;
    const id = this.tree.add(name, parent);
    if (this.tree.levelOf(id) < this.maxLevel && !this.tree.remember(id, friend)) this.stage.drop("a friend's fields");
    if (this.plan(id, friend))
      made.push(this.parts.events.user({ path: [...parentPath, name], status: 'queued', fields }));
    return id;
  }

  /** The root is the one user who is read before any list says something about them. */
  private describeRoot({ fields }: Friend, made: GraphEvent[]): void {
    const { root } = this;
    if (!root || root.isListed || !fields) return;
    root.isListed = true;
    root.user = this.parts.events.user({ ...root.user, fields: merged(fields, root.user.fields), changes: [] });
    made.push(root.user);
  }

  /** Tells whether a new user has to wait. One with a saved page doesn't, and must not fall back to `queued`. */
  private plan(id: number, { name, hidden }: Friend): boolean {
    if (this.tree.levelOf(id) >= this.maxLevel) return true;
    this.progress.userFound();
    if (this.parts.lists.stateOf(name) === 'saved') return false;
    if (!hidden) this.progress.fetchPlanned();
    return true;
  }

  /** Where a store is waiting for this news, the root carries it too: a filter may well drop the farthest users. */
  private asLast(batch: GraphEvent[]): GraphEvent[] {
    const { root } = this;
    if (root?.friendship && this.parts.mayReplaceCrawl) {
      const user = this.parts.events.user({ ...root.user, changes: [] });
      batch.push(user, this.parts.events.friendship(user, root.friendship.friend, 0));
    }
    return batch.map((event) => ({ ...event, whole: true }));
  }
}
