import { quoteName, selectRows, type Connection } from '../connection/connection.js';
import { mirrorOwnTables } from '../schema/own-tables.js';
import { announces, announceSlots } from '../schema/sighting-tables.js';
import { insertedColumns } from '../schema/table.js';
import { tablesThatHold } from '../schema/tables.js';
import { torrents } from '../schema/torrent-tables.js';
import { settleOthers, Settler } from '../sightings/settle.js';
import { allHashes } from '../torrents/hash-pages.js';
import { removePurged } from '../torrents/purge.js';
import { withoutPurged } from '../torrents/purged.js';
import { storedCopies, withFiles } from '../torrents/stored.js';
import { storeTorrents } from '../torrents/write.js';

const BLOCK_BYTES = 16 * 2 ** 20;
const NEWLINE = 0x0a;

/** Where a day still has raw rows, the other store counts them itself, since it may have some of them already. */
const WITHOUT_RAW_ROWS = '(origin, day) NOT IN (SELECT origin, toDate(time) FROM _announce_slots)';

interface Transfer {
  from: Connection;
  to: Connection;
  signal: AbortSignal;
  settler: Settler;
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
  const transfer = { from, to, signal, settler: new Settler(to) };
  await settleOthers(from, 'all');
  await settleOthers(to, 'all');
  await mirrorOwnTables(from, to);
  for (const table of tablesThatHold('raw', 'activity', 'other')) {
    if (table === announceSlots) continue;
    const condition = table === announces ? WITHOUT_RAW_ROWS : '1';
    onTable(table.name, await copyRows(transfer, table.name, insertedColumns(table), condition, 'written'));
  }
  for (const { name, columns } of await ownTablesOf(from)) onTable(name, await copyRows(transfer, name, columns, '1'));
  onTable(torrents.name, await copyTorrents(transfer));
  await removePurged(to);
  await transfer.settler.finish();
}

/** Copies the current row of each key. The column `restamped` gets the time of the copy, so rows that `to` had stay. */
async function copyRows(
  { from, to, signal, settler }: Transfer,
  table: string,
  columns: string[],
  condition: string,
  restamped?: string,
): Promise<number> {
  const partitions = await selectRows<{ id: string }>(from, {
    sql: `SELECT DISTINCT _partition_id AS id FROM ${table}`,
  });
  let rows = 0;
  for (const { id } of partitions) {
    await settler.track(async (written) => {
      const chunks = from.query({
        sql: `SELECT ${columns.map((column) => (column === restamped ? written : quoteName(column))).join(', ')}
              FROM ${table} FINAL WHERE _partition_id = {id:String} AND ${condition}
              SETTINGS max_result_bytes = 0, date_time_output_format = 'simple'`,
        params: { id },
        format: 'JSONCompactEachRow',
        free: true,
        signal,
      });
      for await (const block of wholeLines(chunks)) {
        // Each block is noted too, or a long partition's note would seem abandoned.
        await settler.track(() => to.insert(table, columns.map(quoteName), block));
        for (let at = block.indexOf(NEWLINE); at >= 0; at = block.indexOf(NEWLINE, at + 1)) rows++;
      }
    });
  }
  return rows;
}

/** They are stored as any others are, so that the better copy wins and purged ones stay out. */
async function copyTorrents({ from, to, signal, settler }: Transfer): Promise<number> {
  let count = 0;
  for await (const hashes of allHashes(from, signal)) {
    const copies = await withoutPurged(to, [...(await storedCopies(from, hashes)).values()]);
    for await (const batch of withFiles(from, copies))
      await settler.track((written) => storeTorrents(to, batch, written));
    count += copies.length;
  }
  return count;
}

function ownTablesOf(connection: Connection): Promise<{ name: string; columns: string[] }[]> {
  return selectRows(connection, {
    sql: `SELECT table AS name, groupArray(c.name) AS columns FROM system.columns AS c
          WHERE database = currentDatabase() AND startsWith(table, '_own_') AND default_kind IN ('', 'DEFAULT')
          GROUP BY table ORDER BY table`,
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
