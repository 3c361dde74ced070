import { hashPrefix } from '../schema/hashes.js';
import { conditionOf } from '../search/conditions.js';
import type { Filters } from '../search/filters.js';

/** Counts are taken over at most this many matches, so their cost doesn't grow with a broad search. */
export const MOST_COUNTED = 10_000;

/**
 * A query for columns of the newest matches, each torrent once, with `is_cut` if there are more. They are read from
 * `_torrents`, since `_search` also has the rows of metadata that was replaced.
 */
export function newestMatches(filters: Filters, columns: string, most = MOST_COUNTED): string {
  return `
    WITH (
      SELECT groupArray((${hashPrefix('infohash')}, short_hash, added, revision)) FROM (
        SELECT infohash, short_hash, added, revision FROM _search WHERE ${conditionOf(filters)}
        ORDER BY added DESC, infohash DESC LIMIT ${most + 1})
    ) AS found
    SELECT ${columns}, toBool(length(found) > ${most}) AS is_cut FROM (
      SELECT short_hash, added, revision, ${columns} FROM _torrents
      PREWHERE (hash_prefix, short_hash) IN (SELECT row.1, row.2 FROM (SELECT arrayJoin(found) AS row))
      ORDER BY version DESC LIMIT 1 BY hash_prefix, short_hash)
    WHERE (short_hash, added, revision) IN (SELECT row.2, row.3, row.4 FROM (SELECT arrayJoin(found) AS row))
    ORDER BY added DESC, short_hash LIMIT ${most}`;
}
