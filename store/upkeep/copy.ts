import { selectRows, type Connection } from '../connection/connection.js';
import { mirrorOwnTables } from '../schema/own-tables.js';
import { recount } from '../sightings/totals.js';

const BLOCK_BYTES = 16 * 2 ** 20;
const NEWLINE = 0x0a;
/** These describe the work on one store, and would mislead another. */
const LOCAL_TABLES = ['_migrations', '_migration_steps', '_mended_parts', '_evicting', '_announce_slots'];

interface Table {
  name: string;
  columns: string[];
  partitions: string[];
}

/**
 * Adds every row of one store to another. Each table takes a row twice without harm, so a copy that was cut short
 * can simply be repeated, and several stores can be merged into one.
 */
export async function copyStore(
  from: Connection,
  to: Connection,
  signal: AbortSignal,
  onTable: (name: string, rows: number) => void,
): Promise<void> {
  await mirrorOwnTables(from, to);
  for (const { name, columns, partitions } of await tablesOf(from)) {
    let rows = 0;
    for (const partition of partitions) {
      const chunks = from.query({
        sql: `SELECT ${columns.join(', ')} FROM ${name} WHERE _partition_id = {partition:String}
              SETTINGS max_result_bytes = 0, date_time_output_format = 'simple'`,
        params: { partition },
        format: 'JSONCompactEachRow',
        free: true,
        signal,
      });
      for await (const block of wholeLines(chunks)) {
        await to.insert(name, columns, block);
        for (let at = block.indexOf(NEWLINE); at >= 0; at = block.indexOf(NEWLINE, at + 1)) rows++;
      }
    }
    onTable(name, rows);
  }
  const days = await selectRows<{ number: number }>(from, {
    sql: 'SELECT DISTINCT toUInt16(toDate(time)) AS number FROM _sightings',
  });
  // A day that both stores have seen has more announces than either has counted.
  await recount(to, new Set(days.map(({ number }) => number)));
}

/** Weir's own tables. `_torrents` comes last, since a row there says that the others have theirs. */
function tablesOf(connection: Connection): Promise<Table[]> {
  return selectRows<Table>(connection, {
    sql: `SELECT table AS name, columns, partitions
          FROM (
            SELECT table, groupUniqArray(partition_id) AS partitions FROM system.parts
            WHERE database = currentDatabase() AND active AND startsWith(table, '_') AND table NOT IN {local:Array(String)}
            GROUP BY table
          ) AS parts
          JOIN (
            SELECT table, groupArray(concat('\`', c.name, '\`')) AS columns FROM system.columns AS c
            WHERE database = currentDatabase() AND default_kind IN ('', 'DEFAULT') GROUP BY table
          ) AS stored USING table
          ORDER BY name = '_torrents', name`,
    params: { local: LOCAL_TABLES },
  });
}

async function* wholeLines(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Buffer> {
  let held: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    const end = bytes < BLOCK_BYTES ? 0 : chunk.lastIndexOf(NEWLINE) + 1;
    if (end > 0) {
      yield Buffer.concat([...held, chunk.subarray(0, end)]);
      [held, bytes] = [[], chunk.length - end];
    }
    held.push(chunk.subarray(end));
  }
  if (bytes > 0) yield Buffer.concat(held);
}
