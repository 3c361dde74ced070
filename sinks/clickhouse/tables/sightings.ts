import type { Sighting } from '../../../events/index.js';
import { sighting } from '../../../events/sighting.js';
import { insertColumns } from '../../../store/schema/insert.js';
import { sightings } from '../../../store/schema/sighting-tables.js';
import { addedFieldsOf, hasAddedFields } from '../added-fields.js';
import { packetCells, type Destination } from './destination.js';

const OWN_FIELDS = new Set(Object.keys(sighting.schema.shape));

const fields = (event: Sighting): unknown => addedFieldsOf(event, OWN_FIELDS).filter(([, text]) => text !== undefined);

export function storeSightings(to: Destination, events: readonly Sighting[]): Promise<void> {
  return insertColumns(to.connection, sightings, events, {
    ...packetCells(to),
    kind: ({ kind }) => kind,
    infohash: ({ infohash }) => infohash,
    ...(events.some((event) => hasAddedFields(event, OWN_FIELDS)) && { fields }),
  });
}
