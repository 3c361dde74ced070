import { readMoment } from '../../../base/time.js';
import type { Activity } from '../../../events/activity.js';
import { insertRows, toDateTime, type Connection } from '../../../store/connection/connection.js';

/** Both tables keep the least or greatest value that they are given, so writing twice changes nothing. */
export async function storeActivity(connection: Connection, events: readonly Activity[]): Promise<void> {
  await insertRows(
    connection,
    '_seen',
    ['infohash', 'first_seen', 'last_seen'],
    events.map(({ infohash, first_seen, time }) => [
      infohash,
      ...[readMoment(first_seen) ?? time, time].map(toDateTime),
    ]),
  );
  await insertRows(
    connection,
    '_announces',
    ['infohash', 'day', 'announces'],
    events.flatMap(({ infohash, announces }) => Object.entries(announces).map((counted) => [infohash, ...counted])),
  );
}
