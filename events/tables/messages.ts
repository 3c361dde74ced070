import { causeOf, RejectedError } from '../../base/errors.js';
import type { Connection } from '../../store/connection.js';
import { RowBinary } from '../../store/row-binary.js';
import type { DhtMessage } from '../message.js';

const COLUMNS = (
  'time id type method target is_answer round_trip direction family node_id peer subnet to_peer client version ' +
  'nodes nodes6 peers samples sample_bits error_code'
).split(' ');
const WITH_ADDRESSES = [...COLUMNS, 'address', 'port'];
const ROW_BYTES = 160;

export async function storeMessages(
  connection: Connection,
  events: readonly DhtMessage[],
  keepAddresses: boolean,
): Promise<void> {
  if (events.length === 0) return;
  const rows = new RowBinary(events.length * ROW_BYTES);
  try {
    for (const event of events) {
      rows.uint64(event.time).uint32(event.id).string(event.kind).string(event.method).hexString(event.target);
      rows.uint8(event.round_trip === undefined ? 0 : 1).uint32(event.round_trip ?? 0);
      rows.string(event.direction).string(event.family).hexString(event.node_id);
      rows.fixedHex(event.peer, 8).fixedHex(event.subnet, 8).fixedHex(event.to_peer, 8);
      rows.string(event.client).string(event.version);
      rows.fixed4s(event.nodes).fixed4s(event.nodes6);
      rows.uint16(event.peers).uint16(event.samples).uint8(event.sample_bits).uint16(event.error_code);
      if (keepAddresses) rows.string(event.address ?? '').uint16(event.port ?? 0);
    }
  } catch (error) {
    throw new RejectedError(`a message can't be stored: ${causeOf(error)}`);
  }
  await connection.insert('_messages', keepAddresses ? WITH_ADDRESSES : COLUMNS, rows.toBuffer(), 'RowBinary');
}
