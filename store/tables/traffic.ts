import type { Traffic } from '../../engine/events/index.js';
import { insertRows, toDateTime, type Connection } from '../connection.js';

export function storeTraffic(connection: Connection, events: readonly Traffic[]): Promise<void> {
  const rows = events.map((event) => [toDateTime(event.time), event.observer, event.messages]);
  return insertRows(connection, '_traffic', ['time', 'observer', 'messages'], rows);
}
