import type { Clock } from '../../base/clock.js';
import type { User } from '../../events/friends.js';
import type { Fields } from '../../protocols/web/friend-page.js';
import { nameKey } from '../../protocols/web/names.js';
import { ListReading, type Friend } from './list-reading.js';
import type { FriendsOptions } from './options.js';
import type { OutageWatch } from './outage-watch.js';
import type { FetchedPage } from './page-fetcher.js';
import type { Announced, PageState, SavedPage, SavedPages } from './saved-pages.js';
import { lapsedSince, matchesIn, matchesOn, type Matches } from './selector-watch.js';

export interface FriendList extends Fetching {
  name: string;
  status: User['status'];
  /** In page order, each once. A list that is failed or partial keeps those that were known before. */
  friends: Friend[];
  /** How many of them this reading showed. */
  length: number;
  /** Why the user has no list, or only a part of it. */
  reason?: string | undefined;
  /** Its pages stopped before its end. `isRefused` if the site withheld one, so that the next run tries again. */
  isCut?: boolean;
  isRefused?: boolean;
  statedCount?: string | undefined;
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
    private readonly fetcher: OutageWatch,
    private readonly saved: SavedPages | undefined,
    private readonly clock: Clock,
  ) {}

  stateOf(name: string): PageState | undefined {
    return this.saved?.stateOf(this.keyOf(name));
  }

  /** `friend` is the user as the list that led to them has them. */
  async read(friend: Friend): Promise<FriendList> {
    const { name, fields, hidden } = friend;
    if (hidden) return { name, fields, status: 'forbidden', reason: 'the list is hidden', friends: [], length: 0 };
    const earlier = this.saved?.readingsOf(this.keyOf(name)) ?? [];
    const announced = this.announcedIn(friend);
    const history = earlier.map(({ pages }) => new ListReading(this.options, announced).addAll(pages));
    const reading = (this.canReuse(name, history.at(-1)) && history.pop()) || new ListReading(this.options, announced);
    const answered = history.findLast(({ isAnswered }) => isAnswered);
    if (reading.firstPage?.status === 'fetched' || answered?.friends.size) this.fetcher.noteEarlierAnswer(name);

    const fetched = await this.fetchRest(friend, reading, answered);
    this.hasSeenNext ||= reading.pageCount > 1 || reading.firstPage?.next !== undefined;

    const wholes = [...history, reading].filter(({ isWhole }) => isWhole);
    const shown = reading.status === 'failed' ? answered : reading;
    for (const [at, { lines }] of earlier.slice(0, history.length).entries()) {
      if (history[at] !== shown && history[at] !== wholes.at(-1)) this.saved?.retire(lines);
    }
    // Nobody has left a list for being absent from a part of it.
    const unseen = shown?.status === 'partial' ? (wholes.at(-1)?.friendsBeyond(shown) ?? []) : [];
    // The old list stands in for now, and a later run may find that it has changed.
    const isOpen =
      reading.status === 'failed' ? Boolean(shown?.friends.size || unseen.length) : reading.isCut && unseen.length > 0;
    if (isOpen) this.saved?.closeCrawl();
    return {
      name,
      status: reading.status,
      reason: reading.reason,
      friends: [...(shown?.friends.values() ?? []), ...unseen],
      length: reading.friends.size,
      isCut: reading.isCut,
      isRefused: reading.isRefused,
      statedCount: reading.statedCount,
      fields: merged(fields, shown?.firstPage?.fields),
      changes: wholes.slice(1).flatMap((whole, at) => whole.changesSince(wholes[at] ?? whole)),
      hadFriends: (answered?.friends.size ?? 0) > 0,
      ...fetched,
    };
  }

  private canReuse(name: string, latest: ListReading | undefined): boolean {
    const isUnwanted = latest?.isAnswered && latest.status === 'partial' && this.options.refetch.includes('partial');
    return this.stateOf(name) === 'saved' && !isUnwanted;
  }

  private announcedIn({ fields, partial }: Friend): Announced | undefined {
    const count = fields?.[this.options.count_field ?? ''];
    return count !== undefined || partial ? { count, partial } : undefined;
  }

  /** Fetches the pages that a reading lacks, and saves those that are beyond doubt. */
  private async fetchRest(friend: Friend, reading: ListReading, before: ListReading | undefined): Promise<Fetching> {
    const { name } = friend;
    const unsaved: SavedPage[] = [];
    let first: FetchedPage | undefined;
    let last: FetchedPage | undefined;
    let aliveAt = 0;
    while (reading.pageCount === 0 || reading.next !== undefined) {
      last = await this.fetchPage(friend, reading.next);
      first ??= last;
      const number = reading.pageCount + 1;
      const page: SavedPage = { user: this.keyOf(name), number, time: this.clock.now(), ...last.content };
      // A later count would not fit this reading.
      if (number === 1) page.announced = this.announcedIn(friend);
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

  private async fetchPage({ name, fields }: Friend, address: string | undefined): Promise<FetchedPage> {
    const page = await this.fetcher.fetch(name, { address });
    // An archive that lacks a list under the id may have recorded it under the handle.
    const handle = page.content.status === 'queued' && address === undefined ? fields?.handle : undefined;
    return handle ? this.fetcher.fetch(handle) : page;
  }

  /** Has the next run start this user's list anew: the link to a further page may not have lasted. */
  markFailed(name: string): void {
    this.saved?.add({ user: this.keyOf(name), number: 1, time: this.clock.now(), status: 'failed', friends: [] });
  }

  private keyOf(name: string): string {
    return nameKey(name, this.options.case_sensitive);
  }
}

export function merged(under: Fields | undefined, over: Fields | undefined): Fields | undefined {
  return under && over ? { ...under, ...over } : (under ?? over);
}
