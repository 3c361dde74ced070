import { RejectedError } from '../../../base/errors.js';
import type { Swarm } from '../../../events/swarm.js';
import { torrent, type Torrent } from '../../../events/torrent.js';
import { insertColumns } from '../../../store/schema/insert.js';
import { fields } from '../../../store/schema/torrent-tables.js';
import { storeTorrents } from '../../../store/torrents/write.js';
import { addedFieldsOf } from '../added-fields.js';
import type { Destination } from './destination.js';

const OWN_FIELDS = new Set([...Object.keys(torrent.schema.shape), ...(torrent.derived ?? [])]);
/** Of all the names and values that one event brings. */
const MAX_FIELD_CHARACTERS = 2 ** 20;

interface FieldRow {
  infohash: string;
  name: string;
  value: string;
  version: number;
}

export async function writeTorrents(
  { connection, written }: Destination,
  events: readonly Torrent[],
  swarms: readonly Swarm[],
): Promise<void> {
  if (events.some(({ search, stored }) => !search && !stored))
    throw new RejectedError('a torrent must pass "tokenize" first');
  await insertColumns(
    connection,
    fields,
    events.flatMap((event) => fieldRows(event, written)),
    {
      infohash: ({ infohash }) => infohash,
      name: ({ name }) => name,
      value: ({ value }) => value,
      version: ({ version }) => version,
      written: () => written,
    },
  );
  await storeTorrents(connection, events, written, swarms);
}

/** What an event merely brought along has the lowest version, so it never undoes what a pipeline has set or removed. */
function fieldRows(event: Torrent, written: number): FieldRow[] {
  const { infohash } = event;
  const rows = [
    ...Object.entries(event.fields ?? {}).map(([name, value]) => ({ infohash, name, value, version: 0 })),
    ...addedFieldsOf(event, OWN_FIELDS).map(([name, value = '']) => ({ infohash, name, value, version: written })),
  ];
  if (rows.reduce((sum, { name, value }) => sum + name.length + value.length, 0) <= MAX_FIELD_CHARACTERS) return rows;
  throw new RejectedError(`a torrent's fields may have ${MAX_FIELD_CHARACTERS.toLocaleString('en')} characters in all`);
}
