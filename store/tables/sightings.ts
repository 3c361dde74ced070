import type { Sighting } from '../../engine/events/index.js';
import { insertRows, toDateTime, type Connection } from '../connection.js';

const COLUMNS = ['kind', 'infohash', 'time', 'id', 'client', 'peer', 'address', 'port'];

export function storeSightings(
  connection: Connection,
  events: readonly Sighting[],
  keepAddresses: boolean,
): Promise<void> {
  const rows = events.map(({ kind, infohash, time, id, client, peer, address = '', port = 0 }) => [
    kind,
    infohash,
    toDateTime(time),
    id,
    client,
    peer,
    keepAddresses ? address : '',
    keepAddresses ? port : 0,
  ]);
  return insertRows(connection, '_sightings', COLUMNS, rows);
}
