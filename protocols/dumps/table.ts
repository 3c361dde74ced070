import { FormatError } from '../format-error.js';
import { queryFile, selectFromFile, sqlText, THE_FILE } from '../input/file-query.js';
import type { Records } from '../input/record.js';
import type { Columns } from './columns.js';

/** Rows that ClickHouse reads from a file. */
export interface Table {
  total: number;
  /** Columns that are not read at all. */
  unused: string[];
  records: Records;
}

export interface TableOptions {
  columns: Columns;
  /** In a database with several. */
  table: string | undefined;
  signal: AbortSignal;
}

const identifier = (name: string): string => `\`${name.replace(/[\\`]/g, '\\$&')}\``;

export async function openParquet(path: string, { columns, signal }: TableOptions): Promise<Table> {
  const from = `file(${THE_FILE}, Parquet)`;
  const described = await selectFromFile<{ name: string; type: string }>(path, `DESCRIBE ${from}`, signal);
  const { sources, unused } = columns.demand(described.map(({ name }) => name));
  const members = described
    .filter(({ name }) => Object.values(sources).flat().includes(name))
    .map(({ name, type }) => {
      const bytes = sources.hash.includes(name) ? 20 : sources.infohash_v2.includes(name) && 32;
      const column = identifier(name);
      const value =
        bytes && type.includes('String')
          ? `if(length(${column}) = ${bytes}, hex(${column}), CAST(${column} AS Nullable(String)))`
          : column;
      return `${sqlText(`${JSON.stringify(name)}:`)} || ifNull(toJSONString(${value}), 'null')`;
    });
  const records = queryFile(path, `SELECT '{' || ${members.join(" || ',' || ")} || '}' FROM ${from}`, signal);
  return { total: await countRows(path, from, signal), unused, records };
}

/** A JSON array, indented objects one after another, or the array under `key` in one object. */
export async function openJson(path: string, key: string | undefined, signal: AbortSignal): Promise<Table> {
  const objects = `file(${THE_FILE}, JSONAsString, 'json String', 'none')`;
  // Without the check, a damaged object would pass for one that has no rows.
  const from = key
    ? `(SELECT arrayJoin(JSONExtractArrayRaw(json, ${sqlText(key)})) AS json
        FROM (SELECT json FROM ${objects} WHERE NOT throwIf(NOT isValidJSON(json), 'its object does not parse')))`
    : objects;
  const total = await countRows(path, from, signal).catch((error: unknown) => {
    throw error instanceof FormatError
      ? new FormatError(`it can't be read as JSON: ${error.message}. "jq empty FILE" shows where a file is damaged`)
      : error;
  });
  const records = queryFile(path, `SELECT replaceRegexpAll(json, '[\\r\\n]', ' ') FROM ${from}`, signal);
  return { total, unused: [], records };
}

async function countRows(path: string, from: string, signal: AbortSignal): Promise<number> {
  const sql = `SELECT toJSONString(map('total', count())) FROM ${from}`;
  const [row] = await selectFromFile<{ total: number }>(path, sql, signal);
  return row?.total ?? 0;
}
