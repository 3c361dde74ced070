import type { Sighting } from '../../../events/index.js';
import { sighting } from '../../../events/sighting.js';
import { Block, type Cells } from '../../../store/schema/insert.js';
import { sightings } from '../../../store/schema/sighting-tables.js';
import { addedFieldsOf, plainness } from '../added-fields.js';
import { packetCells, type Destination, type PacketContext } from './destination.js';

const OWN_FIELDS = new Set(Object.keys(sighting.schema.shape));

const fields = (event: Sighting): unknown => addedFieldsOf(event, OWN_FIELDS).filter(([, text]) => text !== undefined);

export const isPlainSighting = plainness(OWN_FIELDS);

export async function storeSightings(to: Destination, events: readonly Sighting[]): Promise<void> {
  const block = sightingBlock(to, events, events.every(isPlainSighting) ? {} : { fields });
  await Block.insert(to.connection, [block], { written: to.written });
}

export function sightingBlock(context: PacketContext, events: readonly Sighting[], more: Cells<Sighting> = {}): Block {
  return Block.of(sightings, events, {
    ...packetCells(context),
    kind: ({ kind }) => kind,
    infohash: ({ infohash }) => infohash,
    ...more,
  });
}
