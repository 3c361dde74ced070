import { bind, quoteName } from '../connection/connection.js';
import { kindOf } from '../connection/text-rows.js';
import type { PublicView } from '../schema/public-views.js';

const DAY_MS = 86_400_000;

export interface Span {
  /** In milliseconds since 1970. `until` itself is left out. */
  since?: number | undefined;
  until?: number | undefined;
}

export const textOf = (text: string): string => bind({ sql: '{text:String}', params: { text } });
export const nameOf = (name: string): string => (/^[a-z]\w*$/i.test(name) ? name : quoteName(name));

export function timeOf(ms: number | undefined): string {
  if (ms === undefined) return 'NULL';
  return `toDateTime64('${new Date(ms)
    .toISOString()
    .replace('T', ' ')
    .replace(/(\.000)?Z/, '')}', 3, 'UTC')`;
}

const all = (...conditions: (string | false)[]): string => conditions.filter(Boolean).join(' AND ');
const within = (column: string, { since, until }: Span): string =>
  all(since !== undefined && `${column} >= ${timeOf(since)}`, until !== undefined && `${column} < ${timeOf(until)}`);

/**
 * A query for each view that the span or the origin changes. In its own query a view's name means the whole view, and
 * in any other the narrowed one. So each may read only those before it.
 */
export function narrowedViews(span: Span, origin: string | undefined, ownViews: PublicView[]): Map<string, string> {
  const ofOrigin = origin !== undefined && `origin = ${textOf(origin)}`;
  if (!within('time', span) && !ofOrigin) return new Map();
  const rows = (view: string, ...conditions: (string | false)[]): [string, string][] =>
    all(...conditions) ? [[view, `SELECT * FROM ${nameOf(view)} WHERE ${all(...conditions)}`]] : [];

  // Whole days come from the totals, which outlive retention. The rest of the span comes from the sightings.
  const { since, until } = span;
  const days = {
    since: since && Math.ceil(since / DAY_MS) * DAY_MS,
    until: until && Math.floor(until / DAY_MS) * DAY_MS,
  };
  const rest = `sightings WHERE kind = 'announce' AND NOT (${within('time', days) || '1'})`;
  const byOrigin = `SELECT day, infohash, sum(counted) AS announces, origin FROM (
    SELECT day, infohash, announces AS counted, origin FROM origin_announces WHERE ${all(within('day', days), ofOrigin)}
    UNION ALL SELECT toDate(time), infohash, 1, origin FROM ${rest}) GROUP BY day, infohash, origin`;
  const counts = ofOrigin
    ? 'SELECT day, infohash AS announced, announces AS counted FROM origin_announces'
    : `SELECT day, infohash AS announced, announces AS counted FROM daily_announces WHERE ${within('day', days)}
       UNION ALL SELECT toDate(time), infohash, 1 FROM ${rest}`;
  const daily = `SELECT day, if(hybrid = '', announced, hybrid) AS infohash, sum(counted) AS announces
    FROM (${counts}) AS counts
    LEFT JOIN (SELECT infohash AS hybrid, second_hash FROM hybrids) AS known ON announced = second_hash
    GROUP BY day, infohash`;

  // Sets of numbers take far less memory than sets of hashes in hex.
  const sighted =
    'SELECT cityHash64(infohash) FROM sightings UNION ALL SELECT cityHash64(infohash) FROM daily_announces';
  const isSighted = (hash: string): string => `cityHash64(${hash}) IN (${sighted})`;
  const isInScope = [isSighted('infohash'), isSighted('left(infohash_v2, 40)'), !ofOrigin && within('added', span)]
    .filter(Boolean)
    .join('\n OR ');
  const torrents = `SELECT * EXCEPT (hash, counted) REPLACE (counted AS announces)
    FROM (SELECT * FROM torrents WHERE ${isInScope}) AS chosen
    LEFT JOIN (SELECT infohash AS hash, sum(announces) AS counted FROM daily_announces GROUP BY hash) AS totals ON infohash = hash`;

  return new Map([
    ...rows('sightings', within('time', span), ofOrigin),
    ...rows('dht_messages', within('time', span), ofOrigin),
    ...rows('dht_traffic', within('minute', span), ofOrigin),
    ...rows('dht_nodes', '(peer, node_id) IN (SELECT peer, node_id FROM dht_messages)'),
    ...rows('friendship_changes', within('time', span)),
    ...rows('swarms', within('time', span)),
    ['origin_announces', byOrigin],
    ['daily_announces', daily],
    ['torrents', torrents],
    ...rows('torrent_metadata', isInScope),
    ...rows('files', 'infohash IN (SELECT infohash FROM torrent_metadata)'),
    ...ownViews.flatMap(({ name, columns }) =>
      rows(
        name,
        columns.some(({ name, type }) => name === 'time' && kindOf(type) === 'time') && within('time', span),
        columns.some(({ name }) => name === 'origin') && ofOrigin,
      ),
    ),
  ]);
}
