import { RejectedError } from '../../base/errors.js';
import type { Skipped, Writer } from '../../engine/sink.js';
import type { WeirEvent } from '../../events/index.js';
import { PacketIds } from '../../events/packet-ids.js';
import { QueryError, TooLargeError, type Connection } from '../../store/connection/connection.js';
import { withoutPurged } from '../../store/torrents/purged.js';
import type { KindWriter } from './kinds.js';
import type { Maintenance } from './maintenance.js';
import type { TableWriter } from './own-table.js';
import { blocksIn, blocksOnOpenDays, blocksWithoutPurged, insertBlocks, packetPacker, rowsIn } from './packets.js';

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
  const context = { keepAddresses, originOf: maintenance.originOf, ids: new PacketIds(REMEMBERED_PACKETS) };
  const track = async (write: (written: number) => Promise<void>): Promise<void> => {
    await maintenance.settler.track(write).catch(blameEvents);
    await maintenance.checkSize();
  };
  return {
    async write(given) {
      await maintenance.waitForSpace();
      const unpurged = await withoutPurged(connection, given);
      const events = maintenance.onOpenDays(unpurged);
      await track((written) => kinds.write({ ...context, connection, written }, events));
      return skipped(given.length, unpurged.length, events.length);
    },
    packing: {
      pack: packetPacker(context),
      async write(packs) {
        await maintenance.waitForSpace();
        const given = blocksIn(packs);
        const unpurged = await blocksWithoutPurged(connection, given);
        const blocks = maintenance.hasClosedDays ? blocksOnOpenDays(unpurged, maintenance.isClosed) : unpurged;
        await track((written) => insertBlocks(connection, blocks, written));
        return skipped(rowsIn(given), rowsIn(unpurged), rowsIn(blocks));
      },
    },
    close: () => maintenance.finish(),
  };
}

function skipped(given: number, unpurged: number, written: number): Skipped[] {
  return [
    { reason: 'purged', count: given - unpurged },
    { reason: 'day closed by retention', count: unpurged - written },
  ];
}

function blameEvents(error: unknown): never {
  const isBadValue =
    error instanceof TooLargeError || (error instanceof QueryError && BAD_VALUE_CODES.has(error.code ?? 0));
  throw isBadValue ? new RejectedError(error.message.split('\n')[0]) : error;
}
