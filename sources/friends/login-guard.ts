import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { WeirError } from '../../base/errors.js';
import type { FriendList } from './friend-lists.js';
import type { FriendsOptions } from './options.js';
import type { OutageWatch } from './outage-watch.js';
import type { FetchedPage } from './page-fetcher.js';
import type { SavedPages } from './saved-pages.js';
import { matchesOn, SelectorWatch } from './selector-watch.js';

/** With no sign of life between them, this many empty pages call for a check, or this many that are odd as well. */
const CHECK_AFTER = { empty: 25, odd: 5 };
/** A crawl stops when this many users, and this share of those read, have lost their lists or lead to one address. */
const TOO_MANY = { users: 3, lostShare: 0.25, divertedShare: 0.75 };
/** The latest redirected lists stay unsaved, since it takes a number of them to show a pattern. */
const DIVERTED_UNSAVED = 32;
const ADDRESSES_KEPT = 1000;

/**
 * Tells a site that has shut the crawl out from users who have no friends to show. Pages without friends are neither
 * saved nor passed on until a later page has some, or one that had some before still does.
 */
export class LoginGuard {
  /** Lists that end in a page that a login wall could have given, since the last sign of life. */
  private doubted: FriendList[] = [];
  private oddCount = 0;
  /** Doubted lists that have been passed on. The sign of life that came next in order was not surely later in time. */
  private overtaken: FriendList[] = [];
  /** Lists that are believed for now. The shares in `TOO_MANY` may yet say otherwise. */
  private readonly believed = { lost: [] as FriendList[], diverted: [] as FriendList[] };
  private readonly counts = { read: 0, readAgain: 0, lost: 0 };
  /** How many users' pages led to each address, and showed the same names there. */
  private readonly addresses = new LRUCache<string, number>({ max: ADDRESSES_KEPT });
  /** The user whose page is fetched again for a check. */
  private witness: string;
  /** An archive would only give the same page again. */
  private readonly isLive: boolean;
  private readonly selectors: SelectorWatch;
  private hasStopped = false;

  constructor(
    private readonly options: FriendsOptions,
    private readonly fetcher: OutageWatch,
    private readonly saved: SavedPages | undefined,
  ) {
    this.witness = options.root;
    this.isLive = options.warc.length === 0;
    this.selectors = new SelectorWatch(saved);
  }

  /** Takes lists in the crawl's order, and gives those that can be passed on now. One with friends is never kept back. */
  async admit(list: FriendList): Promise<FriendList[]> {
    const { answer } = list;
    this.counts.read++;
    if (list.hadFriends) this.counts.readAgain++;
    if (!answer || this.options.accept_losses) {
      this.save(list);
      return [list];
    }
    const sharers = this.noteAddress(list);
    const isAlive = list.status !== 'failed' && list.length > 0 && sharers < 2;
    const released = isAlive ? this.releaseDoubted(list.aliveAt ?? 0) : [];
    if (isAlive) this.witness = list.name;
    if (isAlive && !answer.whyEmpty) this.believe(list);
    else this.doubt(list, sharers);
    const isDue = this.oddCount >= CHECK_AFTER.odd || this.doubted.length >= CHECK_AFTER.empty;
    if (isDue && this.isLive) released.push(...(await this.check()));
    this.selectors.note(list);
    await this.checkSelectors(false);
    return list.friends.length > 0 ? [...released, list] : released;
  }

  /** Gives the lists that are still kept back when the last has been read. */
  async finish(): Promise<FriendList[]> {
    const { oddCount, doubted, isLive } = this;
    if (!isLive && oddCount >= CHECK_AFTER.odd) {
      this.stop(`the archive's last lists all lead to one address (${whyEmpty(doubted.at(-1))})`, true);
    }
    const needsCheck = isLive && (oddCount > 0 || this.overtaken.some(isOdd) || doubted.length >= CHECK_AFTER.odd);
    const released = needsCheck ? await this.check() : this.releaseDoubted(Infinity);
    await this.checkSelectors(true);
    this.selectors.acquitAll();
    for (const list of this.believed.lost.splice(0)) this.save(list);
    return released;
  }

  close(): void {
    if (!this.hasStopped) for (const list of this.believed.diverted.splice(0)) this.save(list);
  }

  /** Gives the number of users whose pages have led to the same page as this one's. */
  private noteAddress({ answer }: FriendList): number {
    if (!answer?.ledTo) return 0;
    const key = sightOf(answer);
    const sharers = (this.addresses.get(key) ?? 0) + 1;
    this.addresses.set(key, sharers);
    return sharers;
  }

  private doubt(list: FriendList, sharers: number): void {
    const { counts } = this;
    this.doubted.push(list);
    if (isOdd(list) || sharers > 1) this.oddCount++;
    if (sharers >= TOO_MANY.users + TOO_MANY.divertedShare * counts.read) {
      this.stop(`the pages of ${sharers} users lead to ${list.answer?.ledTo}`, true);
    }
    if (isLost(list) && ++counts.lost >= TOO_MANY.users + TOO_MANY.lostShare * counts.readAgain) {
      this.stop(`${counts.lost} of ${counts.readAgain} users who had friends show none now (${whyEmpty(list)})`, true);
    }
  }

  private async check(): Promise<FriendList[]> {
    const { witness } = this;
    const doubted = [...this.overtaken, ...this.doubted];
    const symptom = whyEmpty(doubted.at(-1));
    const page = await this.fetchAgain(witness, symptom);
    const isWall = doubted.some(
      ({ name, answer }) => name !== witness && page.ledTo && sightOf(answer) === sightOf(page),
    );
    if (page.content.friends.length > 0 && !isWall) return this.releaseDoubted(Infinity);
    this.stop(`the site has stopped showing its lists (${symptom}), even that of ${witness}, which it showed before`);
  }

  private async checkSelectors(isAtEnd: boolean): Promise<void> {
    for (const { selector, users, witness } of this.selectors.suspects(isAtEnd)) {
      const symptom = `"${selector}" finds nothing any more for ${users === 1 ? 'the last user' : `${users} users in a row`}`;
      if (witness === undefined || !(await this.stillMatches(selector, witness, symptom))) this.stop(symptom, true);
      this.selectors.acquit(selector);
    }
  }

  private async stillMatches(selector: string, witness: string, symptom: string): Promise<boolean> {
    const { content } = await this.fetchAgain(witness, symptom);
    if (!matchesOn(content).includes(selector)) return false;
    return selector !== 'next' || (await this.fetchAgain(witness, symptom, content.next)).content.friends.length > 0;
  }

  private async fetchAgain(witness: string, symptom: string, address?: string): Promise<FetchedPage> {
    const page = await this.fetcher.fetch(witness, { address });
    if (page.content.status !== 'failed' || page.isAnswer) return page;
    throw new WeirError(
      `can't tell whether the site still shows its lists (${symptom}): ${page.content.reason}. Run it again later to resume.`,
    );
  }

  /** What is passed on depends on the crawl's order alone. What is believed must also have come before `aliveAt`. */
  private releaseDoubted(aliveAt: number): FriendList[] {
    const { doubted, overtaken } = this;
    [this.doubted, this.overtaken, this.oddCount] = [[], [], 0];
    for (const list of [...overtaken, ...doubted]) {
      if ((list.answer?.answeredAt ?? 0) < aliveAt) this.believe(list);
      else this.overtaken.push(list);
    }
    return doubted.filter(({ friends }) => friends.length === 0);
  }

  private believe(list: FriendList): void {
    const { lost, diverted } = this.believed;
    if (isLost(list)) lost.push(list);
    else if (!list.answer?.ledTo) this.save(list);
    else if (diverted.push(list) > DIVERTED_UNSAVED) this.save(diverted.shift());
  }

  private save(list: FriendList | undefined): void {
    for (const page of list?.unsaved ?? []) this.saved?.add(page);
  }

  private stop(symptom: string, mayBeTrue = false): never {
    this.hasStopped = true;
    // Some of what was passed on may have come from the login page.
    this.saved?.closeCrawl();
    throw new WeirError(
      `${symptom}. The login may have expired, or the site may have changed. The crawl has stopped, and what was ` +
        `known before is kept.${mayBeTrue ? ' If the change is real, set accept_losses=true.' : ''}`,
    );
  }
}

/** Equal for two pages that led to one address, and showed the same names there. */
function sightOf(page: FetchedPage | undefined): string {
  return hash('sha1', JSON.stringify([page?.ledTo, page?.content.friends]));
}

function isLost({ hadFriends, status, length }: FriendList): boolean {
  return hadFriends === true && (status === 'failed' || length === 0);
}

const isOdd = (list: FriendList): boolean => isLost(list) || hasShrunk(list);

/** A login can expire between two pages of one list. */
function hasShrunk({ isCut = false, changes = [] }: FriendList): boolean {
  return isCut || changes.some(({ change }) => change === 'removed');
}

function whyEmpty(list: FriendList | undefined): string {
  return `${list?.name}: ${list?.answer?.whyEmpty ?? `it leads to ${list?.answer?.ledTo}`}`;
}
