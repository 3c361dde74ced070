import type { Log } from '../base/log.js';
import type { Connection } from '../store/connection/connection.js';
import { LookedAt } from '../store/torrents/looked-at.js';
import { FEED_PATH, feedKeyOf } from './access.js';
import { link } from './views/text.js';

/** What a server keeps for its searches, and the little that it writes for them. */
export class Searches {
  readonly lookedAt: LookedAt;

  constructor(
    connection: Connection,
    log: Log,
    private readonly token: string | undefined,
  ) {
    this.lookedAt = new LookedAt(connection, log);
  }

  /** The feed of a search's new matches, whatever its order and page. A feed reader can open it as it is. */
  feedLink(typed: Record<string, string | undefined>): string {
    return link(FEED_PATH, { ...typed, sort: '', offset: '', key: this.token && feedKeyOf(this.token) });
  }

  close(): Promise<void> {
    return this.lookedAt.write();
  }
}
