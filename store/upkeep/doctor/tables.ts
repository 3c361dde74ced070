import { insertRows, quoteName, selectRows, type Connection } from '../../connection/connection.js';
import { brokenParts, describeParts, type BrokenPart } from '../damage.js';
import { migrations } from '../../schema/migrations.js';
import { recountEveryDay } from '../../sightings/totals.js';
import type { Finding, StoreCheck } from './finding.js';

/** The check of the search rows finds and mends what these lack. */
const FROM_TORRENTS = ['_search', '_second_hashes'];
/** Derived from the raw sightings, for the days that still have them. */
const FROM_SIGHTINGS = ['_seen', '_seen_feed', '_announces', '_announce_slots'];
const FROM_BACKUP = 'Restore a backup, or load their input again: storing a row twice does no harm.';

/** Finds the tables and views that the migrations made, and that are gone. */
export const checkSchema: StoreCheck = async (connection) => {
  const definitions = migrations.flatMap(({ statements }) => statements).flatMap(asDefinition);
  const wanted = new Set<string>();
  for (const { verb, name } of definitions) wanted[verb === 'DROP' ? 'delete' : 'add'](name);
  for (const { name } of await selectRows<{ name: string }>(connection, { sql: 'SHOW TABLES' })) wanted.delete(name);
  if (wanted.size === 0) return [];
  const missing = [...wanted];
  const repair = async (): Promise<string> => {
    for (const { sql, name } of definitions) if (wanted.has(name)) await connection.execute({ sql });
    if (missing.some((name) => FROM_SIGHTINGS.includes(name))) await deriveTotals(connection);
    return 'created again';
  };
  const lost = missing.filter((name) => name.startsWith('_') && !isDerived(name));
  const advice = lost.length > 0 ? `The rows of ${lost.join(', ')} are lost. ${FROM_BACKUP}` : undefined;
  return [{ problem: `the store lacks ${missing.join(', ')}`, advice, repair }];
};

/** A statement that shapes a table or view, with its name. Others, which move rows, give nothing. */
function asDefinition(sql: string): { sql: string; verb: string; name: string }[] {
  const [, verb, name] = /^\s*(CREATE|ALTER|DROP)[A-Z ]*? (?:TABLE|VIEW) (?:IF (?:NOT )?EXISTS )?(\w+)/.exec(sql) ?? [];
  return verb && name ? [{ sql, verb, name }] : [];
}

/** Finds the parts that ClickHouse set aside when it opened the store. */
export const checkBrokenParts: StoreCheck = async (connection) => {
  const parts = (await brokenParts(connection)).filter(({ isMended }) => !isMended);
  if (parts.length === 0) return [];
  const lost = [...new Set(parts.map(({ table }) => table))].filter((table) => !isDerived(table));
  const advice = lost.length > 0 ? `Rows of ${lost.join(', ')} may be lost. ${FROM_BACKUP}` : undefined;
  return [{ problem: `${describeParts(parts)} set aside`, advice, repair: () => mend(connection, parts) }];
};

/** Reads every part, and compares it with its checksums. */
export const checkContents: StoreCheck = async (connection, signal) => {
  const tables = await selectRows<{ name: string }>(connection, {
    sql: `SELECT name FROM system.tables
          WHERE database = currentDatabase() AND startsWith(name, '_') AND endsWith(engine, 'MergeTree') AND parts > 0`,
  });
  const findings: Finding[] = [];
  for (const { name: table } of tables) {
    const results = await selectRows<{ part_path: string; is_passed: 0 | 1 }>(connection, {
      sql: `CHECK TABLE ${quoteName(table)} SETTINGS check_query_single_value_result = 0`,
      free: true,
      signal,
    });
    for (const { part_path, is_passed } of results)
      if (!is_passed) findings.push(damaged(connection, table, part_path));
  }
  return findings;
};

function damaged(connection: Connection, table: string, name: string): Finding {
  const problem = `the part ${name} of ${table} doesn't match its checksums`;
  const detach = `ALTER TABLE ${table} DETACH PART '${name}'`;
  // One bad byte may sit among millions of good rows that exist nowhere else, so giving them up is the user's choice.
  if (!isDerived(table)) return { problem, advice: `Restore a backup, or give up its rows: weir sql "${detach}"` };
  const repair = async (): Promise<string> => {
    await connection.execute({ sql: detach });
    return mend(connection, [{ table, name }]);
  };
  return { problem, repair };
}

async function mend(connection: Connection, parts: readonly Pick<BrokenPart, 'table' | 'name'>[]): Promise<string> {
  const hasTotals = parts.some(({ table }) => FROM_SIGHTINGS.includes(table));
  if (hasTotals) await deriveTotals(connection);
  const rows = parts.map(({ table, name }) => [table, name]);
  await insertRows(connection, '_mended_parts', ['table', 'name'], rows);
  const totals = hasTotals ? 'totals were derived again for the days that have raw sightings; ' : '';
  return `${totals}the files stay where "SELECT path FROM system.detached_parts" shows, and may be deleted`;
}

async function deriveTotals(connection: Connection): Promise<void> {
  await connection.execute({ sql: 'INSERT INTO _seen SELECT infohash, time, time FROM _sightings' });
  await recountEveryDay(connection);
}

function isDerived(table: string): boolean {
  return FROM_TORRENTS.includes(table) || FROM_SIGHTINGS.includes(table);
}
