import { UsageError, WeirError } from '../../base/errors.js';
import { onEveryServer, selectFromAnyServer } from '../connection/cluster/servers.js';
import { QueryError, selectRows, type Connection } from '../connection/connection.js';

/** A table of a pipeline's or a plug-in's own. It is read through a view of its name, which has one row for each key. */
export interface OwnTable {
  name: string;
  /** Of the rows that agree on these columns, the last written counts. */
  key: readonly string[];
  /** A ClickHouse type for each. One that the stored table lacks is added. */
  columns: Record<string, string>;
  /**
   * For any other change: statements that name the table as `{table}` and are safe to repeat. Each is run once, in
   * order, on a table that was made before it was listed.
   */
  migrations?: readonly string[] | undefined;
}

interface StoredTable {
  name: string;
  key: string[];
  columns: Record<string, string>;
  /** How many of its migrations it has. Kept in its comment, so that it travels with a backup or a copy. */
  version: number;
}

const PREFIX = '_own_';
const NAME = /^[a-z][a-z0-9_]{0,99}$/i;
/** With dots, it is filled from a nested field. */
const COLUMN = /^(?=.{1,100}$)[\p{L}_][\p{L}\p{N}_]*(\.[\p{L}\p{N}_]+)*$/u;
const MAX_COLUMNS = 1000;

export const storedName = (name: string): string => PREFIX + name;
export const quoted = (column: string): string => `\`${column}\``;

/** The mistakes that show without a store, each with the part of the definition that has it. */
export function checkOwnTable({ name, key, columns }: OwnTable): { path: (string | number)[]; message: string }[] {
  const names = Object.keys(columns);
  const lists = names.filter((column) => column.includes('.') && /^\s*Array/i.test(columns[column] ?? ''));
  const form = 'takes up to 100 letters, digits and underscores, and starts with a letter';
  return [
    NAME.test(name) ? [] : { path: ['table'], message: `a table's name ${form}` },
    names.length <= MAX_COLUMNS ? [] : { path: ['columns'], message: `a table has up to ${MAX_COLUMNS} columns` },
    names.flatMap((column) =>
      COLUMN.test(column) ? [] : { path: ['columns', column], message: `a column's name ${form}` },
    ),
    // ClickHouse takes such lists for one nested table, and refuses a row in which their lengths differ.
    lists.flatMap((column, index) =>
      lists.slice(0, index).some((other) => other.split('.')[0] === column.split('.')[0])
        ? { path: ['columns', column], message: 'only one Array column may start so; rename its field with "map"' }
        : [],
    ),
    key.flatMap((column, index) =>
      names.includes(column) ? [] : { path: ['key', index], message: `"${column}" is not among the columns` },
    ),
  ].flat();
}

/** Creates the table or brings it up to its definition, and gives its columns' types as ClickHouse spells them. */
export async function prepareOwnTable(connection: Connection, table: OwnTable): Promise<Record<string, string>> {
  const [problem] = checkOwnTable(table);
  if (problem) throw new UsageError(`the table "${table.name}": ${problem.message}`);
  try {
    const wanted = { ...table, columns: await spelledOut(connection, table.columns) };
    await onEveryServer(connection, async (server) => {
      await create(server, { ...wanted, key: [...table.key], version: table.migrations?.length ?? 0 });
      await migrate(server, wanted);
      await addColumns(server, wanted);
    });
    return wanted.columns;
  } catch (error) {
    throw error instanceof QueryError ? new WeirError(`the table "${table.name}": ${error.message}`) : error;
  }
}

/** The same for a table from a data set, which says how many migrations it has had but doesn't bring them. */
export async function prepareImportedTable(
  connection: Connection,
  table: StoredTable,
): Promise<Record<string, string>> {
  const { version = table.version } = (await storedTables(connection)).find(({ name }) => name === table.name) ?? {};
  if (version !== table.version)
    throw new WeirError(
      `the table "${table.name}" has ${version} migrations here and ${table.version} in the data set`,
    );
  return prepareOwnTable(connection, { ...table, migrations: Array<string>(version).fill('') });
}

/** Gives `to` the own tables that `from` has, so that their rows can be copied without the pipelines that made them. */
export async function mirrorOwnTables(from: Connection, to: Connection): Promise<void> {
  const tables = await storedTables(from);
  await onEveryServer(to, (server) => createLike(server, tables));
}

async function createLike(to: Connection, tables: readonly StoredTable[]): Promise<void> {
  for (const table of tables) {
    await create(to, table);
    const { version } = await storedTable(to, table.name);
    if (version !== table.version) {
      throw new WeirError(
        `the table "${table.name}" has ${table.version} migrations here and ${version} on the server; ` +
          'run the same version of its plug-in on both first',
      );
    }
    await addColumns(to, table);
  }
}

/** `DateTime` and `TIMESTAMP`, or `Int` and `Int32`, are one type. */
async function spelledOut(connection: Connection, columns: Record<string, string>): Promise<Record<string, string>> {
  const spelled: Record<string, string> = {};
  for (const [name, type] of Object.entries(columns)) {
    const sql = 'SELECT toTypeName(defaultValueOfTypeName({type:String})) AS type';
    const [row] = await selectRows<{ type: string }>(connection, { sql, params: { type } }).catch((error: unknown) => {
      throw error instanceof QueryError
        ? new UsageError(`the column "${name}": ClickHouse has no type ${type}`)
        : error;
    });
    // A tuple with names comes on several lines here, and on one in a table's description.
    spelled[name] = row?.type.replace(/\(\n */g, '(').replace(/\n */g, ' ') ?? type;
  }
  return spelled;
}

async function create(connection: Connection, { name, key, columns, version }: StoredTable): Promise<void> {
  const sql = 'SELECT name FROM system.tables WHERE database = currentDatabase() AND name IN {names:Array(String)}';
  const found = await selectRows<{ name: string }>(connection, { sql, params: { names: [name, storedName(name)] } });
  if (found.length === 1 && found[0]?.name === name) {
    throw new UsageError(`the store already has a table or view named "${name}"; choose another name`);
  }
  const list = Object.entries(columns).map(([column, type]) => `${quoted(column)} ${type}`);
  await connection.execute({
    sql: `CREATE TABLE IF NOT EXISTS ${storedName(name)} (${list.join(', ')}) ENGINE = ReplacingMergeTree
          ORDER BY (${key.map(quoted).join(', ')}) SETTINGS allow_nullable_key = 1 COMMENT '${version}'`,
  });
}

async function migrate(connection: Connection, { name, migrations = [] }: OwnTable): Promise<void> {
  const { version } = await storedTable(connection, name);
  if (version > migrations.length) {
    throw new WeirError(`the table "${name}" is from a newer version of its plug-in. It was left as it is`);
  }
  for (const [index, statement] of [...migrations.entries()].slice(version)) {
    await connection.execute({ sql: statement.replaceAll('{table}', storedName(name)) });
    await connection.execute({ sql: `ALTER TABLE ${storedName(name)} MODIFY COMMENT '${index + 1}'` });
  }
}

/** Refuses every other difference before it changes anything. Stored columns that are no longer named stay. */
async function addColumns(connection: Connection, { name, key, columns }: OwnTable): Promise<void> {
  const stored = await storedTable(connection, name);
  const differences = Object.entries(columns).flatMap(([column, type]) => {
    const old = Object.hasOwn(stored.columns, column) ? stored.columns[column] : type;
    return old === type ? [] : `its column "${column}" is ${old}, not ${type}`;
  });
  if (stored.key.toSorted().join() !== key.toSorted().join()) {
    differences.push(`its key is [${stored.key.join(', ')}], not [${key.join(', ')}]`);
  }
  if (differences.length > 0) {
    throw new UsageError(`the table "${name}" can't be changed so: ${differences.join('; ')}. Use another name`);
  }
  const added = Object.entries(columns).filter(([column]) => !Object.hasOwn(stored.columns, column));
  if (added.length > 0) {
    const changes = added.map(([column, type]) => `ADD COLUMN IF NOT EXISTS ${quoted(column)} ${type}`);
    await connection.execute({ sql: `ALTER TABLE ${storedName(name)} ${changes.join(', ')}` });
  }
  // A view keeps the columns that it was made with, and another sink may have added one while this one was made.
  const columnCount = async (): Promise<number> => Object.keys((await storedTable(connection, name)).columns).length;
  for (let [seen, now] = [0, await columnCount()]; seen !== now; [seen, now] = [now, await columnCount()]) {
    await connection.execute({
      sql: `CREATE OR REPLACE VIEW ${quoted(name)} AS SELECT * FROM ${storedName(name)} FINAL`,
    });
  }
}

async function storedTable(connection: Connection, name: string): Promise<StoredTable> {
  const table = (await storedTables(connection)).find((table) => table.name === name);
  if (!table) throw new WeirError(`the table "${name}" was dropped while it was being prepared`);
  return table;
}

export async function storedTables(connection: Connection): Promise<StoredTable[]> {
  const isOwn = (column: string): string => `database = currentDatabase() AND startsWith(${column}, '${PREFIX}')`;
  return selectFromAnyServer<StoredTable>(connection, {
    sql: `SELECT substring(stored, ${PREFIX.length + 1}) AS name, key, columns, version
          FROM (
            SELECT t.name AS stored, toUInt32OrZero(comment) AS version,
              splitByString(', ', replaceRegexpAll(sorting_key, '[\`()]', '')) AS key
            FROM system.tables AS t WHERE ${isOwn('t.name')}
          ) AS tables
          JOIN (
            SELECT table AS stored, mapFromArrays(groupArray(c.name), groupArray(type)) AS columns
            FROM system.columns AS c WHERE ${isOwn('table')} GROUP BY table
          ) AS described USING stored`,
  });
}
