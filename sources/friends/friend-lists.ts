import type { Clock } from '../../base/clock.js';
import type { User } from '../../events/friends.js';
import type { Fields } from '../../protocols/web/friend-page.js';
import { nameKey } from '../../protocols/web/names.js';
import { ListReading, type Friend } from './list-reading.js';
import type { FriendsOptions } from './options.js';
import type { FetchedPage, PageFetcher } from './page-fetcher.js';
import type { PageState, SavedPage, SavedPages } from './saved-pages.js';
import { lapsedSince, matchesIn, matchesOn, type Matches } from './selector-watch.js';

export interface FriendList extends Fetching {
  name: string;
  status: User['status'];
  /** In page order, each once. For a user who has failed, those that were known before. */
  friends: Friend[];
  /** Why the user has no list or, for a fetched one, why it was cut short. */
  reason?: string | undefined;
  fields?: Fields | undefined;
  changes?: User['changes'];
  /** Whether this takes the place of a list that had friends. */
  hadFriends?: boolean;
}

/** What the site gave of a list in this run. */
interface Fetching {
  /** The last page, if the site answered. */
  answer?: FetchedPage | undefined;
  /** When the last of its pages that had friends was asked for, or 0. The site still showed lists after that. */
  aliveAt?: number;
  /** Pages that a login wall could have given. They are not saved until the site is known to show lists still. */
  unsaved?: SavedPage[];
  /** For a list that has friends. */
  matches?: Matches | undefined;
}

/** Gives each user's whole list, from saved pages where there are any, and otherwise from the site. */
export class FriendLists {
  /** Whether any page has had a next one. */
  hasSeenNext = false;

  constructor(
    private readonly options: FriendsOptions,
    private readonly fetcher: PageFetcher,
    private readonly saved: SavedPages | undefined,
    private readonly clock: Clock,
  ) {}

  stateOf(name: string): PageState | undefined {
    return this.saved?.stateOf(this.keyOf(name));
  }

  async read(name: string): Promise<FriendList> {
    const user = this.keyOf(name);
    const earlier = this.saved?.readingsOf(user) ?? [];
    const latest = earlier.at(-1)?.pages ?? [];
    const unusable = latest.findIndex((page) => !this.saved?.canReuse(page));
    const reading = new ListReading(this.options).addAll(unusable < 0 ? latest : latest.slice(0, unusable));
    if (reading.pageCount > 0) earlier.pop();
    const history = earlier.map(({ pages }) => new ListReading(this.options).addAll(pages));
    const answered = history.findLast(({ isAnswered }) => isAnswered);

    const fetched = await this.fetchRest(name, reading, answered);
    this.hasSeenNext ||= reading.pageCount > 1 || reading.firstPage?.next !== undefined;

    const wholes = [...history, reading].filter(({ isWhole }) => isWhole);
    const shown = reading.status === 'failed' ? answered : reading;
    for (const [at, one] of earlier.entries()) {
      if (history[at] !== shown && history[at] !== wholes.at(-1)) this.saved?.retire(one);
    }
    // The old list stands in for now, and a later run may find that it has changed.
    if (shown !== reading && shown?.friends.size) this.saved?.closeCrawl();
    return {
      name,
      status: reading.status,
      reason: reading.reason,
      friends: [...(shown?.friends.values() ?? [])],
      fields: shown?.firstPage?.fields,
      changes: wholes.slice(1).flatMap((whole, at) => whole.changesSince(wholes[at] ?? whole)),
      hadFriends: (answered?.friends.size ?? 0) > 0,
      ...fetched,
    };
  }

  /** Fetches the pages that a reading lacks, and saves those that are beyond doubt. */
  private async fetchRest(name: string, reading: ListReading, before: ListReading | undefined): Promise<Fetching> {
    const unsaved: SavedPage[] = [];
    let first: FetchedPage | undefined;
    let last: FetchedPage | undefined;
    let aliveAt = 0;
    while (reading.pageCount === 0 || reading.next !== undefined) {
      last = await this.fetcher.fetch(name, reading.next);
      first ??= last;
      const page = { user: this.keyOf(name), number: reading.pageCount + 1, time: this.clock.now(), ...last.content };
      reading.add(page);
      if (page.friends.length > 0) aliveAt = last.askedAt;
      const isEmptyEnd = last.whyEmpty && page.next === undefined;
      const showsLess = page.number === 1 && lapsedSince(before, matchesOn(page)).length > 0;
      if (page.status === 'failed') this.markFailed(name);
      else if (unsaved.length > 0 || last.ledTo || isEmptyEnd || showsLess) unsaved.push(page);
      else this.saved?.add(page);
    }
    if (!first || !last?.isAnswer) return { unsaved: reading.status === 'failed' ? [] : unsaved };
    if (reading.status === 'failed') return { answer: last };
    if (reading.friends.size === 0 || first.ledTo || this.options.accept_losses)
      return { answer: last, aliveAt, unsaved };

    const matching = matchesIn(reading);
    const lapsed = lapsedSince(before, matching);
    const pages = lapsed.length > 0 ? unsaved.splice(0) : [];
    const matches = { matching, lapsed, pages, askedAt: first.askedAt, answeredAt: last.answeredAt };
    return { answer: last, aliveAt, unsaved, matches };
  }

  /** Has the next run start this user's list anew: the link to a further page may not have lasted. */
  markFailed(name: string): void {
    this.saved?.add({ user: this.keyOf(name), number: 1, time: this.clock.now(), status: 'failed', friends: [] });
  }

  private keyOf(name: string): string {
    return nameKey(name, this.options.case_sensitive);
  }
}
