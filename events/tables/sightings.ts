import { causeOf, RejectedError } from '../../base/errors.js';
import type { Sighting } from '../index.js';
import type { Connection } from '../../store/connection.js';
import { RowBinary } from '../../store/row-binary.js';

const COLUMNS = ['kind', 'infohash', 'time', 'id', 'client', 'peer'];
const WITH_ADDRESSES = [...COLUMNS, 'address', 'port'];
const OWN_FIELDS = new Set(['type', ...WITH_ADDRESSES]);
const ROW_BYTES = 88;

export async function storeSightings(
  connection: Connection,
  events: readonly Sighting[],
  keepAddresses: boolean,
): Promise<void> {
  if (events.length === 0) return;
  const rows = new RowBinary(events.length * ROW_BYTES);
  const withFields = events.some(hasAddedFields);
  try {
    for (const event of events) {
      const { kind, infohash, time, id, client, peer, address = '', port = 0 } = event;
      rows.string(kind).string(infohash).uint64(time).uint32(id).string(client).string(peer);
      if (keepAddresses) rows.string(address).uint16(port);
      if (withFields) rows.textMap(addedFieldsOf(event));
    }
  } catch (error) {
    // A plug-in's event may have a field of the wrong type or size.
    throw new RejectedError(`a sighting can't be stored: ${causeOf(error)}`);
  }
  const columns = [...(keepAddresses ? WITH_ADDRESSES : COLUMNS), ...(withFields ? ['fields'] : [])];
  await connection.insert('_sightings', columns, rows.toBuffer(), 'RowBinary');
}

function hasAddedFields(event: Sighting): boolean {
  for (const name in event) if (!OWN_FIELDS.has(name)) return true;
  return false;
}

/** What `lookup`, `map` or a plug-in added, as text. */
function addedFieldsOf(event: Sighting): [string, string][] {
  const added: [string, string][] = [];
  for (const name in event) {
    const value = OWN_FIELDS.has(name) ? undefined : (event as Record<string, unknown>)[name];
    if (value !== undefined && value !== null)
      added.push([name, typeof value === 'string' ? value : JSON.stringify(value)]);
  }
  return added;
}
