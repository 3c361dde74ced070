import { readTime } from '../../../base/time.js';
import type { Activity } from '../../../events/activity.js';
import { insertRows, toDateTime } from '../../../store/connection/connection.js';
import { announces, originDays, seen } from '../../../store/schema/sighting-tables.js';
import { UNKNOWN_PACKETS } from '../../../store/sightings/counts.js';
import type { Destination } from './destination.js';

interface Share {
  infohash: string;
  origin: string;
  first: number;
  last: number;
  days: { day: string; announces: number; fingerprint: number }[];
}

/** The tables keep the least or greatest value that they are given, so writing twice changes nothing. */
export async function storeActivity(to: Destination, events: readonly Activity[]): Promise<void> {
  const { connection, written } = to;
  const shares = events.flatMap((event) => sharesOf(event, to));
  const times = ({ first, last }: Share): string[] => [first, last].map(toDateTime);
  // Without a day, since they bring no raw rows.
  const origins = shares.map((share) => [share.origin, ...times(share)]);
  await insertRows(connection, originDays.name, ['origin', 'first_seen', 'last_seen'], origins);
  await insertRows(
    connection,
    announces.name,
    ['infohash', 'origin', 'day', 'announces', 'fingerprint'],
    shares.flatMap(({ infohash, origin, days }) =>
      days.map(({ day, announces, fingerprint }) => [infohash, origin, day, announces, fingerprint]),
    ),
  );
  // Last, since this is what has a torrent's totals refreshed.
  await insertRows(
    connection,
    seen.name,
    ['infohash', 'origin', 'first_seen', 'last_seen', 'written'],
    shares.map((share) => [share.infohash, share.origin, ...times(share), written]),
  );
}

/** An earlier release's export doesn't say whose counts it has. Its first sighting at least tells one store from another. */
function sharesOf(event: Activity, { originOf }: Destination): Share[] {
  const { infohash, origins } = event;
  if (origins) {
    return origins.map(({ origin, first_seen, last_seen, days }) => {
      return { infohash, origin, days, first: readTime(first_seen), last: readTime(last_seen) };
    });
  }
  const first = readTime(event.first_seen);
  const fingerprint = UNKNOWN_PACKETS + (first % UNKNOWN_PACKETS);
  const days = Object.entries(event.announces).map(([day, announces]) => ({ day, announces, fingerprint }));
  return [
    { infohash, origin: originOf({ origin: event.origin, origin_kind: 'import' }), days, first, last: event.time },
  ];
}
