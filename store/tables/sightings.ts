import type { Sighting } from '../../engine/events/index.js';
import type { Connection } from '../connection.js';
import { JsonLines } from '../json-lines.js';

const COLUMNS = ['kind', 'infohash', 'time', 'id', 'client', 'peer'];
const WITH_ADDRESSES = [...COLUMNS, 'address', 'port'];
const ROW_BYTES = 128;

export async function storeSightings(
  connection: Connection,
  events: readonly Sighting[],
  keepAddresses: boolean,
): Promise<void> {
  if (events.length === 0) return;
  const lines = new JsonLines(events.length * ROW_BYTES);
  for (const { kind, infohash, time, id, client, peer, address = '', port = 0 } of events) {
    lines.beginRow().text(kind).text(infohash).time(time).integer(id).text(client).text(peer);
    if (keepAddresses) lines.text(address).integer(port);
    lines.endRow();
  }
  await connection.insert('_sightings', keepAddresses ? WITH_ADDRESSES : COLUMNS, lines.toBuffer());
}
