import { stringifyJson } from '../../../base/json.js';
import type { Sighting } from '../../../events/index.js';
import { sighting } from '../../../events/sighting.js';
import { insertColumns } from '../../../store/schema/insert.js';
import { sightings } from '../../../store/schema/sighting-tables.js';
import { hasAddedFields } from '../added-fields.js';
import { packetCells, type Destination } from './destination.js';

const OWN_FIELDS = new Set(Object.keys(sighting.schema.shape));

export function storeSightings(to: Destination, events: readonly Sighting[]): Promise<void> {
  return insertColumns(to.connection, sightings, events, {
    ...packetCells(to),
    kind: ({ kind }) => kind,
    infohash: ({ infohash }) => infohash,
    ...(events.some((event) => hasAddedFields(event, OWN_FIELDS)) && { fields: addedFieldsOf }),
  });
}

/** What `lookup`, `map` or a plug-in added, as text. */
function addedFieldsOf(event: Sighting): [string, string][] {
  const added: [string, string][] = [];
  for (const name in event) {
    const value = OWN_FIELDS.has(name) ? undefined : (event as Record<string, unknown>)[name];
    if (value !== undefined && value !== null) added.push([name, textOf(name, value)]);
  }
  return added;
}

function textOf(name: string, value: unknown): string {
  if (typeof value === 'string') return value;
  try {
    // A function has no JSON.
    return stringifyJson(value).toString();
  } catch {
    throw new RangeError(`the field "${name}" has no JSON form`);
  }
}
