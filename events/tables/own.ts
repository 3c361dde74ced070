import { formatTime } from '../../base/time.js';
import { timeOf } from '../../engine/event-json.js';
import { definitionOf, type WeirEvent } from '../../engine/event.js';
import { fieldOf } from '../../engine/fields.js';
import { insertRows, type Connection } from '../../store/connection.js';
import { prepareOwnTable, quoted, storedName, type OwnTable } from '../../store/own-tables.js';

export type TableWriter = (events: readonly WeirEvent[]) => Promise<void>;

/** Prepares a table of a pipeline's or a plug-in's own. Each column is filled from the field of its name. */
export async function openOwnTable(
  connection: Connection,
  table: OwnTable,
  keepAddresses: boolean,
): Promise<TableWriter> {
  const columns = Object.entries(await prepareOwnTable(connection, table));
  const cellOf = (event: WeirEvent, column: string, type: string): unknown => {
    const definition = definitionOf(event.type);
    if (!keepAddresses && definition?.addresses?.includes(column.toLowerCase())) return null;
    const value = fieldOf(event, column);
    const isEventTime = column === 'time' && (value === undefined || !definition?.freeFields);
    return forColumn(isEventTime ? formatTime(timeOf(event)) : value, type);
  };
  return (events) =>
    insertRows(
      connection,
      storedName(table.name),
      columns.map(([column]) => quoted(column)),
      events.map((event) => columns.map(([column, type]) => cellOf(event, column, type))),
    );
}

const ISO_IN_UTC = /^(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)(\.\d+)?Z$/;

/** ClickHouse reads only as much of a time as the column has room for. */
function forColumn(value: unknown, type: string): unknown {
  if (typeof value !== 'string' || !type.includes('Date')) return value ?? null;
  const [, day, second, fraction = ''] = ISO_IN_UTC.exec(value) ?? [];
  if (!day) return value;
  if (!type.includes('DateTime')) return day;
  return `${day}T${second}${type.includes('DateTime64') ? fraction : ''}Z`;
}
