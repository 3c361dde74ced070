import type { DhtMessage } from '../../../events/index.js';
import { message } from '../../../events/message.js';
import { Block } from '../../../store/schema/insert.js';
import { messages } from '../../../store/schema/sighting-tables.js';
import { plainness } from '../added-fields.js';
import { packetCells, type Destination, type PacketContext } from './destination.js';

const OWN_FIELDS = new Set(Object.keys(message.schema.shape));

export const isPlainMessage = plainness(OWN_FIELDS);

export async function storeMessages(to: Destination, events: readonly DhtMessage[]): Promise<void> {
  await Block.insert(to.connection, [messageBlock(to, events)], { written: to.written });
}

export function messageBlock(context: PacketContext, events: readonly DhtMessage[]): Block {
  // A function for each field, since one that looks names up is several times slower.
  return Block.of(messages, events, {
    ...packetCells(context),
    type: ({ kind }) => kind,
    method: ({ method }) => method,
    target: ({ target }) => target,
    is_answer: ({ round_trip }) => Number(round_trip !== undefined),
    round_trip: ({ round_trip = 0 }) => round_trip,
    direction: ({ direction }) => direction,
    family: ({ family }) => family,
    node_id: ({ node_id }) => node_id,
    subnet: ({ subnet }) => subnet,
    to_peer: ({ to_peer }) => to_peer,
    version: ({ version }) => version,
    nodes: ({ nodes }) => nodes,
    nodes6: ({ nodes6 }) => nodes6,
    peers: ({ peers }) => peers,
    samples: ({ samples }) => samples,
    sample_bits: ({ sample_bits }) => sample_bits,
    error_code: ({ error_code }) => error_code,
  });
}
