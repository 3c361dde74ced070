import { RejectedError } from '../../base/errors.js';
import type { Skipped, Writer } from '../../engine/sink.js';
import type { WeirEvent } from '../../events/index.js';
import type { TableWriter } from './own-table.js';
import { QueryError, type Connection } from '../../store/connection/connection.js';
import { hasPurged, withoutPurged } from '../../store/torrents/purged.js';
import type { KindWriter } from './kinds.js';
import type { Maintenance } from './maintenance.js';
import { ColumnPack } from './pack.js';

/** ClickHouse's codes for a value that it can't read. Any other refusal is no fault of an event. */
const BAD_VALUE_CODES = new Set([6, 25, 26, 27, 38, 41, 53, 70, 72, 117, 131, 321, 407]);

/** Writes any event to one table of the pipeline's own. */
export function toOwnTable(writeRows: TableWriter, maintenance: Maintenance): Writer<WeirEvent> {
  return {
    async write(events) {
      await maintenance.waitForRoom();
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
  // Sifting takes whole events, so a store that keeps hashes out gains nothing by packing them.
  let sifts = false;

  /** Gives the events that must be sifted after all. */
  async function writePack(pack: ColumnPack): Promise<WeirEvent[]> {
    const { sightings, messages } = pack;
    if (sightings.count + messages.count === 0) return [];
    sifts = await hasPurged(connection);
    if (sifts || !maintenance.admitsAll(sightings.moments())) return pack.toEvents();
    await sightings.insert(connection).catch(blameEvents);
    maintenance.noteWritten(sightings.moments());
    await messages.insert(connection).catch(blameEvents);
    return [];
  }

  async function writeEvents(given: readonly WeirEvent[]): Promise<Skipped[]> {
    const events = await withoutPurged(connection, given);
    const sightings = events.filter((event) => event.type === 'sighting');
    const admitted = maintenance.admit(sightings);
    const isAll = admitted.length === sightings.length;
    await kinds
      .write(isAll ? events : [...admitted, ...events.filter(({ type }) => type !== 'sighting')])
      .catch(blameEvents);
    maintenance.noteWritten(admitted);
    return [
      { reason: 'purged', count: given.length - events.length },
      { reason: 'day closed by retention', count: sightings.length - admitted.length },
    ];
  }

  return {
    createBuffer: (spent) =>
      sifts ? undefined : spent instanceof ColumnPack ? spent.emptied() : new ColumnPack(keepAddresses),
    async write(events, pack) {
      await maintenance.waitForRoom();
      const unpacked = pack instanceof ColumnPack ? await writePack(pack) : [];
      const skipped = await writeEvents(unpacked.concat(events));
      await maintenance.checkSize();
      return skipped;
    },
    close: () => maintenance.finish(),
  };
}

function blameEvents(error: unknown): never {
  const isBadValue = error instanceof QueryError && BAD_VALUE_CODES.has(error.code ?? 0);
  throw isBadValue ? new RejectedError(error.message.split('\n')[0]) : error;
}
