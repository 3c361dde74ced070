import type { FriendList } from './friend-lists.js';
import type { ListReading } from './list-reading.js';
import type { Turns } from './page-fetcher.js';
import type { SavedPage, SavedPages } from './saved-pages.js';

/** A selector is suspected when it has stopped matching for this many users, with no match between them. */
const SUSPECT_AFTER = 10;
/** At a crawl's end one is enough if a witness can settle it, and otherwise this many. */
const SUSPECT_AT_END = 3;

/** How a reading of a list compares with the one that it replaces. */
export interface Matches extends Turns {
  /** Selectors by the names of their options, such as `next` and `fields.town`. */
  matching: string[];
  lapsed: string[];
  /** The list's unsaved pages, if any selector has lapsed. */
  pages: SavedPage[];
}

export interface Suspect {
  selector: string;
  users: number;
  /** The latest user on whose page it matched in this run. */
  witness: string | undefined;
}

/** The selectors, other than those of the list itself, that found something on a page. */
export function matchesOn({ next, fields = {}, about = [] }: Pick<SavedPage, 'next' | 'fields' | 'about'>): string[] {
  const ofFriends = new Set(about.flatMap((friend) => Object.keys(friend.fields ?? {})));
  return [
    ...(next === undefined ? [] : ['next']),
    ...Object.keys(fields).map((name) => `fields.${name}`),
    ...[...ofFriends].map((name) => `friend_fields.${name}`),
  ];
}

/** The same for a whole list. There `next` counts only if it led to more names, and not to a login form. */
export function matchesIn({ firstPage, spansPages }: ListReading): string[] {
  return matchesOn(firstPage ?? {}).filter((selector) => selector !== 'next' || spansPages);
}

export function lapsedSince(before: ListReading | undefined, matching: string[]): string[] {
  return before ? matchesIn(before).filter((selector) => !matching.includes(selector)) : [];
}

/**
 * Some sites show a visitor who is logged out a part of each profile: the first page of the list, or no details. This
 * keeps a list on which a selector has stopped matching unsaved, until that selector matches on a later one.
 */
export class SelectorWatch {
  private readonly waiting = new Map<string, Matches[]>();
  private readonly witnesses = new Map<string, string>();

  constructor(private readonly saved: SavedPages | undefined) {}

  note({ name, matches }: FriendList): void {
    if (!matches) return;
    for (const selector of matches.matching) {
      this.witnesses.set(selector, name);
      this.acquit(selector, matches.askedAt);
    }
    for (const selector of matches.lapsed) this.waiting.set(selector, [...(this.waiting.get(selector) ?? []), matches]);
    // The list is passed on meanwhile, so a later run may have to take it back.
    if (matches.lapsed.length > 0) this.saved?.closeCrawl();
  }

  suspects(isAtEnd: boolean): Suspect[] {
    return [...this.waiting]
      .map(([selector, lists]) => ({ selector, users: lists.length, witness: this.witnesses.get(selector) }))
      .filter(({ users, witness }) => users >= (isAtEnd ? (witness ? 1 : SUSPECT_AT_END) : SUSPECT_AFTER));
  }

  /** Takes a selector's lapses from before this turn for true changes. */
  acquit(selector: string, turn = Infinity): void {
    const lists = this.waiting.get(selector);
    if (!lists) return;
    for (const list of lists.filter(({ answeredAt }) => answeredAt < turn)) {
      list.lapsed = list.lapsed.filter((other) => other !== selector);
      if (list.lapsed.length === 0) for (const page of list.pages) this.saved?.add(page);
    }
    this.waiting.set(
      selector,
      lists.filter(({ lapsed }) => lapsed.includes(selector)),
    );
  }

  acquitAll(): void {
    for (const selector of this.waiting.keys()) this.acquit(selector);
  }
}
