import { resolve } from 'node:path';
import { unknownName } from '../../base/names.js';
import { FormatError } from '../format-error.js';
import { queryFile, selectFromFile, sqlText } from '../input/file-query.js';
import type { Columns } from './columns.js';
import type { Table, TableOptions } from './table.js';

interface Schema {
  name: string;
  columns: string[];
}

const FILE_COLUMNS = ['torrent_id', 'path', 'size'];

const quote = (name: string): string => `"${name.replaceAll('"', '""')}"`;
const literal = (name: string): string => `'${name.replaceAll("'", "''")}'`;

/** A full-text index is a virtual table, which can't be asked for its columns without its module. */
const SCHEMAS = `
  SELECT json_object('name', m.name, 'columns', json_group_array(c.name)) AS line
  FROM (SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%') AS m,
    pragma_table_info(m.name) AS c GROUP BY m.name`;

/** The table of torrents in an SQLite database, each with its rows of a table `files` as magnetico has it. */
export async function openSqlite(path: string, { columns, table, signal }: TableOptions): Promise<Table> {
  // SQLite itself writes each row as JSON: a column may hold any type, and ClickHouse would cut "1.5 GB" down to 1.
  const passed = (sql: string): string => `SELECT line FROM sqlite(${sqlText(resolve(path))}, query(${sqlText(sql)}))`;
  const schemas = await selectFromFile<Schema>(path, passed(SCHEMAS), signal);
  const chosen = chooseTable(schemas, columns, table);
  const { sources, unused } = columns.demand(chosen.columns);
  const hashes = [...sources.hash, ...sources.infohash_v2];
  const members = [...new Set(Object.values(sources).flat())].map((column) => {
    const value = `t.${quote(column)}`;
    const isBinary = hashes.includes(column) ? `length(${value}) = ${sources.hash.includes(column) ? 20 : 32}` : '0';
    return `${literal(column)}, CASE WHEN typeof(${value}) != 'blob' THEN ${value}
            WHEN ${isBinary} THEN hex(${value}) ELSE CAST(${value} AS TEXT) END`;
  });
  const files = schemas.find(({ name }) => name.toLowerCase() === 'files');
  const hasFiles = hasColumns(chosen, ['id']) && hasColumns(files, FILE_COLUMNS);
  const from = `FROM ${quote(chosen.name)} AS t`;
  // Where `files` has no index for the join, SQLite builds one in a temporary file.
  const rows = hasFiles
    ? `SELECT json_object(${members.join()}, 'files', json_group_array(
         json_object('path', CAST(f.path AS TEXT), 'size', f.size) ORDER BY f.rowid) FILTER (WHERE f.path NOTNULL)) AS line
       ${from} LEFT JOIN files AS f ON f.torrent_id = t.id GROUP BY t.id`
    : `SELECT json_object(${members.join()}) AS line ${from}`;
  const counting = passed(`SELECT json_object('total', count(*)) AS line ${from}`);
  const [{ total = 0 } = {}] = await selectFromFile<{ total?: number }>(path, counting, signal);
  const joined = hasFiles ? ['id', ...['id', ...FILE_COLUMNS].map((column) => `files.${column}`)] : [];
  const ofFiles = files === chosen ? [] : (files?.columns.map((column) => `files.${column}`) ?? []);
  return {
    total,
    unused: [...unused, ...ofFiles].filter((column) => !joined.includes(column.toLowerCase())),
    records: queryFile(path, passed(rows), signal),
  };
}

/** SQLite ignores the letter case of names. */
function hasColumns(schema: Schema | undefined, wanted: string[]): boolean {
  return wanted.every((name) => schema?.columns.some((column) => column.toLowerCase() === name));
}

function chooseTable(schemas: Schema[], columns: Columns, wanted: string | undefined): Schema {
  const names = schemas.map(({ name }) => name);
  if (wanted !== undefined) {
    const named = schemas.find(({ name }) => name.toLowerCase() === wanted.toLowerCase());
    if (!named) throw new FormatError(unknownName('table', wanted, names));
    return named;
  }
  const fitting = schemas.filter((schema) => {
    const { hash, name } = columns.planFor(schema.columns).sources;
    return hash.length > 0 && name.length > 0;
  });
  const [only, ...others] = fitting.length > 0 ? fitting : schemas;
  if (!only) throw new FormatError('the database has no tables');
  if (others.length === 0) return only;
  const choices = [only, ...others].map(({ name }) => name).join(', ');
  throw new FormatError(`say which table holds the torrents with --table NAME: ${choices}`);
}
