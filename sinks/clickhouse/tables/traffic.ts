import type { Traffic } from '../../../events/index.js';
import { insertRows, toDateTime } from '../../../store/connection/connection.js';
import { traffic } from '../../../store/schema/sighting-tables.js';
import type { Destination } from './destination.js';

const NAMED = ['observer', 'method', 'direction', 'family', 'client'] as const;

export function storeTraffic(
  { connection, originOf, written }: Destination,
  events: readonly Traffic[],
): Promise<void> {
  const rows = events.map((event) => [
    toDateTime(event.time),
    ...NAMED.map((column) => event[column]),
    Object.fromEntries([...event.by_second.entries()].filter(([, messages]) => messages > 0)),
    event.marks ?? [],
    originOf(event),
    written,
  ]);
  return insertRows(connection, traffic.name, ['minute', ...NAMED, 'by_second', 'marks', 'origin', 'written'], rows);
}
