import { causeOf, RejectedError } from '../../base/errors.js';
import { stringifyJson } from '../../base/json.js';
import { formatTime } from '../../base/time.js';
import type { OptionProblem } from '../../engine/component.js';
import { timeOf } from '../../engine/event-json.js';
import { definitionOf, eventDefinitions, type WeirEvent } from '../../engine/event.js';
import { fieldReader, isTimeField, sameLetters } from '../../engine/fields.js';
import { checkAddresses, checkFields, type Incoming } from '../../engine/known-fields.js';
import { mapOrReject } from '../../engine/rejected-events.js';
import { cellWriter, type CellWriter } from '../../store/schema/cells.js';
import { QueryError, type Connection } from '../../store/connection/connection.js';
import { prepareOwnTable, quoted, storedName, type OwnTable } from '../../store/schema/own-tables.js';
import { DistinctKeys } from './distinct-keys.js';

export type TableWriter = (events: readonly WeirEvent[]) => Promise<void>;

/** Finds the columns that these events would leave empty. */
export function checkColumns({ columns }: OwnTable, incoming: Incoming, keepAddresses: boolean): OptionProblem[] {
  const names = Object.keys(columns).filter((name) => !isTimeField(name));
  const pathOf = (name: string): string[] => ['columns', name];
  // In a program nothing says what arrives, and a row may well have a `port`.
  const addresses = keepAddresses || incoming.length === 0 ? [] : checkAddresses('clickhouse', names, incoming, pathOf);
  return [...checkFields(names, incoming, pathOf), ...addresses];
}

/** Prepares a table of a pipeline's or a plug-in's own. Each column is filled from the field of its name. */
export async function openOwnTable(
  connection: Connection,
  table: OwnTable,
  keepAddresses: boolean,
): Promise<TableWriter> {
  const columns = Object.entries(await prepareOwnTable(connection, table));
  const names = columns.map(([column]) => quoted(column));
  const readers = columns.map(([column]) => columnReader(column, keepAddresses));
  const writers = columns.map(([column, type]): CellWriter => {
    const write = cellWriter(type);
    return (value) => {
      try {
        return write(value);
      } catch (error) {
        throw new RejectedError(`the column "${column}" of ${table.name} is ${type}: ${causeOf(error)}`);
      }
    };
  });
  const keyPlaces = table.key.map((name) => columns.findIndex(([column]) => column === name));
  const ofKey = <Item>(row: readonly Item[]): Item[] => keyPlaces.map((place) => row[place] as Item);
  const keys = new DistinctKeys(table.name, ofKey(columns.map(([, type]) => type)));
  const rowOf = (event: WeirEvent): unknown[] => {
    const values = readers.map((read) => read(event));
    const cells = writers.map((write, place) => write(values[place]));
    keys.check(ofKey(values), ofKey(cells));
    return cells;
  };
  return async (events) => {
    if (events.length === 0) return;
    const rows = mapOrReject(events, rowOf);
    // The format allows commas between rows, and one call of `stringify` takes half the time of one for each.
    const body = Buffer.from(stringifyJson(rows).slice(1, -1));
    await connection.insert(storedName(table.name), names, body).catch((error: unknown) => {
      // For the rare types whose values only ClickHouse can judge. Each has its own error codes for a value that it can't read, but all name the row or the column.
      const isBadValue = error instanceof QueryError && /\((at row \d|while reading the value of)/.test(error.message);
      throw isBadValue ? new RejectedError(`the table ${table.name}: ${error.message.split('\n')[0]}`) : error;
    });
  };
}

function columnReader(column: string, keepAddresses: boolean): (event: WeirEvent) => unknown {
  const read = fieldReader(column);
  if (isTimeField(column)) {
    return (event) => (definitionOf(event.type)?.freeFields && read(event)) ?? formatTime(timeOf(event));
  }
  const hiddenIn = eventDefinitions().flatMap(({ type, addresses }) =>
    !keepAddresses && addresses?.some((name) => sameLetters(name, column)) ? type : [],
  );
  return hiddenIn.length === 0 ? read : (event) => (hiddenIn.includes(event.type) ? null : read(event));
}
