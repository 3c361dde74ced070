import { stderrLog } from '../../../base/log.js';
import { answeringServers, onEveryServer, type Server } from '../../connection/cluster/servers.js';
import { insertRows, quoteName, selectRows, type Connection } from '../../connection/connection.js';
import { brokenParts, describeParts, type BrokenPart } from '../damage.js';
import { createMissing } from '../../schema/migrate.js';
import type { Table } from '../../schema/table.js';
import { TABLES } from '../../schema/tables.js';
import { SEEN_ROWS, VIEW_STATEMENTS } from '../../schema/views.js';
import { settle } from '../../sightings/settle.js';
import { FROM_BACKUP, type Finding, type StoreCheck } from './finding.js';

/** The server that is checked, and the store that it is a part of. */
type Checked = Server & { store: Connection };

const tableNamed = (name: string): Table | undefined => TABLES.find((table) => table.name === name);
/** The check of the search rows finds and mends what the tables that are derived from torrents lack. */
const isLost = (name: string): boolean => !tableNamed(name)?.derivedFrom && tableNamed(name)?.holds !== 'local';
const hasTotals = (name: string): boolean => name === '_seen_feed' || tableNamed(name)?.derivedFrom === 'sightings';

const onEachServer =
  (check: (checked: Checked, signal: AbortSignal) => Promise<Finding[]>): StoreCheck =>
  async (store, signal) => {
    const findings: Finding[] = [];
    for (const server of answeringServers(store)) {
      const place = server.name ? `on ${server.name}, ` : '';
      for (const one of await check({ ...server, store }, signal))
        findings.push({ ...one, problem: place + one.problem });
    }
    return findings;
  };

/** Finds the tables and views that are gone. */
export const checkSchema = onEachServer(async ({ server: connection, store }) => {
  const present = (await selectRows<{ name: string }>(connection, { sql: 'SHOW TABLES' })).map(({ name }) => name);
  const missing = [...TABLES.map(({ name }) => name), ...VIEW_STATEMENTS.keys()].filter(
    (name) => !present.includes(name),
  );
  if (missing.length === 0) return [];
  const repair = async (): Promise<string> => {
    await onEveryServer(store, (server) => createMissing(server, stderrLog, missing));
    if (missing.some(hasTotals)) await deriveTotals(store);
    return 'created again';
  };
  const lost = missing.filter((name) => tableNamed(name) && isLost(name));
  const advice = lost.length > 0 ? `The rows of ${lost.join(', ')} are lost. ${FROM_BACKUP}` : undefined;
  return [{ problem: `the store lacks ${missing.join(', ')}`, advice, repair }];
});

/** Finds the parts that ClickHouse set aside when it opened the store. */
export const checkBrokenParts = onEachServer(async (checked) => {
  const parts = (await brokenParts(checked.server)).filter(({ isMended }) => !isMended);
  if (parts.length === 0) return [];
  const lost = checked.hasReplica ? [] : [...new Set(parts.map(({ table }) => table))].filter(isLost);
  const advice = lost.length > 0 ? `Rows of ${lost.join(', ')} may be lost. ${FROM_BACKUP}` : undefined;
  return [{ problem: `${describeParts(parts)} set aside`, advice, repair: () => mend(checked, parts) }];
});

/** Reads every part, and compares it with its checksums. */
export const checkContents = onEachServer(async (checked, signal) => {
  const { server: connection } = checked;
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
    for (const { part_path, is_passed } of results) if (!is_passed) findings.push(damaged(checked, table, part_path));
  }
  return findings;
});

function damaged(checked: Checked, table: string, name: string): Finding {
  const problem = `the part ${name} of ${table} doesn't match its checksums`;
  const detach = `ALTER TABLE ${table} DETACH PART '${name}'`;
  // One bad byte may sit among millions of good rows that exist nowhere else, so giving them up is the user's choice.
  if (isLost(table) && !checked.hasReplica) {
    // "weir sql" would run it on every server, and the others have sound parts of that name.
    const command = checked.name ? `run ${detach} on that server` : `weir sql "${detach}"`;
    return { problem, advice: `Restore a backup, or give up its rows: ${command}` };
  }
  const repair = async (): Promise<string> => {
    await checked.server.execute({ sql: detach });
    return mend(checked, [{ table, name }]);
  };
  return { problem, repair };
}

/** Where a replica has the rows, the comparison of the replicas brings them back. */
async function mend(
  { server, store, hasReplica }: Checked,
  parts: readonly Pick<BrokenPart, 'table' | 'name'>[],
): Promise<string> {
  const derives = !hasReplica && parts.some(({ table }) => hasTotals(table));
  if (derives) await deriveTotals(store);
  const rows = parts.map(({ table, name }) => [table, name]);
  await insertRows(server, '_mended_parts', ['table', 'name'], rows);
  const totals = derives ? 'totals were derived again for the days that have raw sightings; ' : '';
  return `${totals}the files stay where "SELECT path FROM system.detached_parts" shows, and may be deleted`;
}

async function deriveTotals(connection: Connection): Promise<void> {
  await connection.execute({ sql: `INSERT INTO _seen ${SEEN_ROWS}` });
  await settle(connection, 0);
}
