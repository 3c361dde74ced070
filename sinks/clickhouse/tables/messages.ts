import type { DhtMessage } from '../../../events/index.js';
import { insertColumns } from '../../../store/schema/insert.js';
import { messages } from '../../../store/schema/sighting-tables.js';
import { packetCells, type Destination } from './destination.js';

export function storeMessages(to: Destination, events: readonly DhtMessage[]): Promise<void> {
  // A function for each field, since one that looks names up is several times slower.
  return insertColumns(to.connection, messages, events, {
    ...packetCells(to),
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
