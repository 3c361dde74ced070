import { selectRows } from '../../connection/connection.js';
import { rekey } from '../../graph/identities.js';
import { shownCrawls } from '../../graph/readings.js';
import type { Migration } from '../migrate.js';

// A site may have several roots, so a crawl notes its own. Only those that were shown get one: the others had been
// replaced. Graphs of Bluesky were stored by handle, and get their DIDs.
export const rootsMigration: Migration = {
  version: 15,
  statements: [
    `ALTER TABLE _readings
      ADD COLUMN IF NOT EXISTS root SimpleAggregateFunction(max, String),
      ADD COLUMN IF NOT EXISTS case_sensitive SimpleAggregateFunction(max, UInt8)`,

    `ALTER TABLE _friendship_changes
      ADD COLUMN IF NOT EXISTS user_handle String CODEC(ZSTD(1)),
      ADD COLUMN IF NOT EXISTS friend_handle String CODEC(ZSTD(1))`,

    `INSERT INTO _readings (site, crawl, first_time, root, case_sensitive)
      SELECT site, crawl, began, root_key, is_exact FROM (
        SELECT site, crawl, maxIf(key, level = 0) AS root_key, max(case_sensitive) AS is_exact FROM _users GROUP BY site, crawl
      ) AS crawls JOIN (
        SELECT site, crawl, first_time AS began FROM _readings FINAL
        ORDER BY whole_at DESC, lists_read DESC, last_time DESC, crawl LIMIT 1 BY site
      ) AS shown USING (site, crawl)`,
  ],
  async rewrite(connection) {
    const sites = await selectRows<{ site: string }>(connection, {
      sql: `SELECT DISTINCT site FROM _users
            WHERE startsWith(url, 'https://bsky.app/profile/') AND startsWith(fields['did'], 'did:') ORDER BY site`,
    });
    for (const { site } of sites) {
      for (const crawl of await shownCrawls(connection, site)) {
        if (!crawl.caseSensitive) await rekey(connection, crawl, 'did');
      }
    }
  },
};
