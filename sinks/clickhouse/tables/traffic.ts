import type { Traffic } from '../../../events/index.js';
import { insertRows, toDateTime, type Connection } from '../../../store/connection/connection.js';

const COLUMNS = ['minute', 'observer', 'method', 'direction', 'family', 'client', 'by_second'];

export function storeTraffic(connection: Connection, events: readonly Traffic[]): Promise<void> {
  const rows = events.map(({ time, observer, method, direction, family, client, by_second }) => [
    toDateTime(time),
    observer,
    method,
    direction,
    family,
    client,
    Object.fromEntries([...by_second.entries()].filter(([, messages]) => messages > 0)),
  ]);
  return insertRows(connection, '_traffic', COLUMNS, rows);
}
