import type { Swarm } from '../../../events/index.js';
import { insertRows, toDateTime, type Connection } from '../../../store/connection/connection.js';

export function storeSwarms(connection: Connection, events: readonly Swarm[]): Promise<void> {
  const rows = events.map(({ infohash, time, seeders, leechers }) => [infohash, toDateTime(time), seeders, leechers]);
  return insertRows(connection, '_swarms', ['infohash', 'time', 'seeders', 'leechers'], rows);
}
