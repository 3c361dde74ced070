import { causeOf, RejectedError } from '../../base/errors.js';
import type { Sighting } from '../index.js';
import type { Connection } from '../../store/connection.js';
import { RowBinary } from '../../store/row-binary.js';

const COLUMNS = ['kind', 'infohash', 'time', 'id', 'client', 'peer'];
const WITH_ADDRESSES = [...COLUMNS, 'address', 'port'];
const ROW_BYTES = 88;

export async function storeSightings(
  connection: Connection,
  events: readonly Sighting[],
  keepAddresses: boolean,
): Promise<void> {
  if (events.length === 0) return;
  const rows = new RowBinary(events.length * ROW_BYTES);
  try {
    for (const { kind, infohash, time, id, client, peer, address = '', port = 0 } of events) {
      rows.string(kind).string(infohash).uint64(time).uint32(id).string(client).string(peer);
      if (keepAddresses) rows.string(address).uint16(port);
    }
  } catch (error) {
    // A plug-in's event may have a field of the wrong type or size.
    throw new RejectedError(`a sighting can't be stored: ${causeOf(error)}`);
  }
  await connection.insert('_sightings', keepAddresses ? WITH_ADDRESSES : COLUMNS, rows.toBuffer(), 'RowBinary');
}
