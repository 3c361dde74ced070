import { causeOf, RejectedError } from '../../base/errors.js';
import { formatTime } from '../../base/time.js';
import type { OptionProblem } from '../../engine/component.js';
import { timeOf } from '../../engine/event-json.js';
import { definitionOf, eventDefinitions, type WeirEvent } from '../../engine/event.js';
import { fieldReader, isTimeField, sameLetters } from '../../engine/fields.js';
import { checkAddresses, checkFields, type Incoming } from '../../engine/known-fields.js';
import { cellWriter } from '../../store/schema/cells.js';
import { insertRows, QueryError, type Connection } from '../../store/connection/connection.js';
import { prepareOwnTable, quoted, storedName, type OwnTable } from '../../store/schema/own-tables.js';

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
  const cells = columns.map(([column, type]) => {
    const [read, write] = [columnReader(column, keepAddresses), cellWriter(type)];
    return (event: WeirEvent): unknown => {
      try {
        return write(read(event));
      } catch (error) {
        throw new RejectedError(`the column "${column}" of ${table.name} is ${type}: ${causeOf(error)}`);
      }
    };
  });
  return async (events) => {
    const rows = events.map((event) => cells.map((cellOf) => cellOf(event)));
    await insertRows(connection, storedName(table.name), names, rows).catch((error: unknown) => {
      // Each type has its own error codes for a value that it can't read, but all name the row or the column.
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
