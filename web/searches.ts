import type { Log } from '../base/log.js';
import type { Connection } from '../store/connection/connection.js';
import { LookedAt } from '../store/torrents/looked-at.js';
import { PopularTorrents } from '../store/search/popular.js';
import type { Search } from '../store/search/search.js';
import { startUpgrade } from '../store/torrents/upgrade.js';
import { FEED_PATH, feedKeyOf } from './access.js';
import { link } from './views/text.js';

/** What a server keeps for its searches, and the little that it writes for them. */
export class Searches {
  readonly lookedAt: LookedAt;
  private readonly popular: PopularTorrents;
  private stopUpgrade: (() => Promise<void>) | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly log: Log,
    private readonly token: string | undefined,
  ) {
    this.lookedAt = new LookedAt(connection, log);
    this.popular = new PopularTorrents(connection, log);
  }

  /** For a server without a pipeline beside it, whose sink would do the same. */
  upgradeTorrents(): void {
    this.stopUpgrade = startUpgrade(this.connection, this.log);
  }

  prepared<Given extends Search>(search: Given): Given {
    const isByPopularity = ['best', 'announces', 'seeders'].includes(search.sort);
    return { ...search, usesPopular: isByPopularity && this.popular.isUsable() };
  }

  /** The feed of a search's new matches, whatever its order and page. A feed reader can open it as it is. */
  feedLink(typed: Record<string, string | undefined>): string {
    return link(FEED_PATH, { ...typed, sort: '', offset: '', key: this.token && feedKeyOf(this.token) });
  }

  async close(): Promise<void> {
    await Promise.all([this.stopUpgrade?.(), this.popular.close(), this.lookedAt.write()]);
  }
}
