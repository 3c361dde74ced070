import type { Connection } from '../../../store/connection/connection.js';
import { Labels, microseconds, Numbers, WordLists } from '../../../store/connection/native/columns.js';
import { Hex } from '../../../store/connection/native/hex.js';
import type { DhtMessage } from '../../../events/message.js';
import { countBesidesSender, EventRows } from './event-rows.js';

const REQUIRED_FIELDS = 20;
/** What a row takes besides its IDs. */
const FIXED_BYTES = 122;

export class MessageRows extends EventRows<DhtMessage> {
  protected readonly table = '_messages';
  protected readonly columns = {
    time: microseconds(),
    id: new Numbers('UInt32'),
    type: new Labels<DhtMessage['kind']>(),
    method: new Labels(),
    target: new Hex(),
    is_answer: new Numbers('UInt8'),
    round_trip: new Numbers('UInt32'),
    direction: new Labels<DhtMessage['direction']>(),
    family: new Labels<DhtMessage['family']>(),
    node_id: new Hex(),
    peer: new Hex(8),
    subnet: new Hex(8),
    to_peer: new Hex(8),
    client: new Labels(),
    version: new Labels(),
    nodes: new WordLists(),
    nodes6: new WordLists(),
    peers: new Numbers('UInt16'),
    samples: new Numbers('UInt16'),
    sample_bits: new Numbers('UInt8'),
    error_code: new Numbers('UInt16'),
  };

  isPlain(event: DhtMessage): boolean {
    return countBesidesSender(event) === REQUIRED_FIELDS + Number('round_trip' in event);
  }

  protected sizeOf({ target, node_id, nodes, nodes6 }: DhtMessage): number {
    return FIXED_BYTES + (target.length + node_id.length) / 2 + 4 * (nodes.length + nodes6.length);
  }

  protected set(row: number, event: DhtMessage): void {
    const { columns } = this;
    columns.time.set(row, event.time);
    columns.id.set(row, event.id);
    columns.type.set(row, event.kind);
    columns.method.set(row, event.method);
    columns.target.set(row, event.target);
    columns.is_answer.set(row, event.round_trip === undefined ? 0 : 1);
    columns.round_trip.set(row, event.round_trip ?? 0);
    columns.direction.set(row, event.direction);
    columns.family.set(row, event.family);
    columns.node_id.set(row, event.node_id);
    columns.peer.set(row, event.peer);
    columns.subnet.set(row, event.subnet);
    columns.to_peer.set(row, event.to_peer);
    columns.client.set(row, event.client);
    columns.version.set(row, event.version);
    columns.nodes.set(row, event.nodes);
    columns.nodes6.set(row, event.nodes6);
    columns.peers.set(row, event.peers);
    columns.samples.set(row, event.samples);
    columns.sample_bits.set(row, event.sample_bits);
    columns.error_code.set(row, event.error_code);
  }

  protected get(row: number): DhtMessage {
    const { type, is_answer, round_trip, ...named } = this.columns;
    const fields = Object.fromEntries(Object.entries(named).map(([name, column]) => [name, column.get(row)]));
    const answer = is_answer.get(row) ? { round_trip: round_trip.get(row) } : {};
    return { type: 'message', kind: type.get(row), ...fields, ...answer } as DhtMessage;
  }
}

export async function storeMessages(
  connection: Connection,
  events: readonly DhtMessage[],
  keepAddresses: boolean,
): Promise<void> {
  const rows = new MessageRows(keepAddresses);
  for (const event of events) rows.add(event);
  await rows.insert(connection);
}
