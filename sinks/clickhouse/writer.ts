import { RejectedError } from '../../base/errors.js';
import type { Writer } from '../../engine/sink.js';
import type { WeirEvent } from '../../events/index.js';
import { PacketIds } from '../../events/packet-ids.js';
import { QueryError, TooLargeError, type Connection } from '../../store/connection/connection.js';
import { withoutPurged } from '../../store/torrents/purged.js';
import type { KindWriter } from './kinds.js';
import type { Maintenance } from './maintenance.js';
import type { TableWriter } from './own-table.js';

/** ClickHouse's codes for a value that it can't read. Any other refusal is no fault of an event. */
const BAD_VALUE_CODES = new Set([6, 25, 26, 27, 38, 41, 53, 70, 72, 117, 131, 321, 407]);
/** Several of the usual batches. */
const REMEMBERED_PACKETS = 100_000;

/** Writes any event to one table of the pipeline's own. */
export function toOwnTable(writeRows: TableWriter, maintenance: Maintenance): Writer<WeirEvent> {
  return {
    async write(events) {
      await maintenance.waitForSpace();
      await writeRows(events).catch(blameEvents);
      await maintenance.checkSize();
    },
    close: () => maintenance.finish(),
  };
}

/** Writes each event to the tables of its kind, unless a purge or retention keeps it out. */
export function toWeirsTables(
  connection: Connection,
  kinds: KindWriter,
  maintenance: Maintenance,
  keepAddresses: boolean,
): Writer<WeirEvent> {
  const ids = new PacketIds(REMEMBERED_PACKETS);
  return {
    async write(given) {
      await maintenance.waitForSpace();
      const unpurged = await withoutPurged(connection, given);
      const events = maintenance.onOpenDays(unpurged);
      const { originOf, settler } = maintenance;
      await settler
        .track((written) => kinds.write({ connection, keepAddresses, written, originOf, ids }, events))
        .catch(blameEvents);
      await maintenance.checkSize();
      return [
        { reason: 'purged', count: given.length - unpurged.length },
        { reason: 'day closed by retention', count: unpurged.length - events.length },
      ];
    },
    close: () => maintenance.finish(),
  };
}

function blameEvents(error: unknown): never {
  const isBadValue =
    error instanceof TooLargeError || (error instanceof QueryError && BAD_VALUE_CODES.has(error.code ?? 0));
  throw isBadValue ? new RejectedError(error.message.split('\n')[0]) : error;
}
