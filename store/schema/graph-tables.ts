// The latest event wins everywhere, so neither repeats nor the order of arrival matter. A key is a name without the
// differences in spelling that its site ignores. `reading` keeps a crawl's rows apart from those of the one before it,
// so that the views can show the old one until the new one is whole. It is empty for events that don't tell their progress.

import { LABEL, TEXT, TIME, zstd, type Table } from './table.js';

const BY_SITE = { holds: 'other', shardKey: 'site' } as const;
const OF_CRAWL = { site: LABEL, crawl: LABEL, time: zstd(TIME) };
const PAIR = { user_key: TEXT, friend_key: TEXT, user: TEXT, friend: TEXT };
const LATEST = `SimpleAggregateFunction(max, ${TIME})`;

/** Sorted by friend, since chains are traced from a user back to the root. */
export const friendships: Table = {
  name: '_friendships',
  ...BY_SITE,
  columns: { ...OF_CRAWL, reading: LABEL, ...PAIR, position: 'UInt32' },
  engine: 'ReplacingMergeTree(time)',
  key: ['site', 'friend_key', 'user_key', 'reading'],
};

export const friendshipChanges: Table = {
  name: '_friendship_changes',
  ...BY_SITE,
  columns: { ...OF_CRAWL, ...PAIR, change: LABEL, user_handle: TEXT, friend_handle: TEXT },
  engine: 'ReplacingMergeTree',
  key: ['site', 'user_key', 'friend_key', 'time', 'change', 'crawl'],
};

export const users: Table = {
  name: '_users',
  ...BY_SITE,
  columns: {
    ...OF_CRAWL,
    reading: LABEL,
    key: TEXT,
    case_sensitive: 'Bool',
    name: TEXT,
    level: 'UInt32',
    path: zstd('Array(String)'),
    status: LABEL,
    url: TEXT,
    fields: zstd('Map(String, String)'),
  },
  engine: 'ReplacingMergeTree(time)',
  key: ['site', 'key', 'reading'],
  commitRank: 2,
  settings: { index_granularity: 1024 },
};

/** `whole_at` is zero for a crawl that has never come to its end. `root` is a key, and empty while it is not known. */
export const readings: Table = {
  name: '_readings',
  ...BY_SITE,
  columns: {
    site: 'String',
    crawl: 'String',
    first_time: `SimpleAggregateFunction(min, ${TIME})`,
    last_time: LATEST,
    whole_at: LATEST,
    lists_read: 'SimpleAggregateFunction(max, UInt32)',
    root: 'SimpleAggregateFunction(max, String)',
    case_sensitive: 'SimpleAggregateFunction(max, UInt8)',
  },
  engine: 'AggregatingMergeTree',
  key: ['site', 'crawl'],
  commitRank: 1,
};
