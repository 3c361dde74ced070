import { increasingTime, type Clock } from '../../base/clock.js';
import type { Friendship, User } from '../../events/friends.js';
import type { Fields } from '../../protocols/web/friend-page.js';
import { resolveUrl, type Site } from '../../protocols/web/site.js';
import { UrlKeys } from '../../protocols/web/url-keys.js';
import type { FriendsOptions } from './options.js';

export type UserFacts = Pick<User, 'path' | 'status' | 'fields' | 'changes'>;

/** Makes one run's events. */
export class GraphEvents {
  listsRead = 0;
  /** The later of two events holds, so no two about one user may share a time. */
  private readonly nextTime: () => number;

  constructor(
    private readonly crawl: string,
    private readonly options: FriendsOptions,
    private readonly site: Site,
    clock: Clock,
  ) {
    this.nextTime = increasingTime(clock);
  }

  user({ path, status, fields, changes }: UserFacts): User {
    const name = path.at(-1) ?? '';
    const event: User = {
      type: 'user',
      time: this.nextTime(),
      site: this.options.site || this.site.name,
      crawl: this.crawl,
      case_sensitive: this.options.case_sensitive,
      lists_read: this.listsRead,
      name,
      level: path.length - 1,
      path,
      status,
      url: this.addressOf(name, fields),
    };
    if (fields) event.fields = fields;
    if (changes?.length) event.changes = changes;
    return event;
  }

  friendship(
    { time, site, crawl, case_sensitive, lists_read, name }: User,
    friend: string,
    position: number,
  ): Friendship {
    return { type: 'friendship', time, site, crawl, case_sensitive, lists_read, user: name, friend, position };
  }

  /** A field named `url` is the site's own word on it. */
  private addressOf(name: string, fields: Fields | undefined): string {
    const stated = fields?.url === undefined ? undefined : resolveUrl(fields.url, this.site.urlOf(name));
    const address = stated?.protocol.startsWith('http') ? stated : this.site.profileOf(name);
    if (!address || !UrlKeys.isIn(address.href)) return address?.href ?? '';
    // An address can do without a key in its query, but not without one in its path.
    address.search = address.search
      .slice(1)
      .split('&')
      .filter((pair) => !UrlKeys.isIn(pair))
      .join('&');
    return UrlKeys.isIn(address.href) ? '' : address.href;
  }
}
