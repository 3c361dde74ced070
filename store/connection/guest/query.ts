import { once } from 'node:events';
import { Readable } from 'node:stream';
import type { Connection } from '../connection.js';
import { checkStatement, refuse } from './check.js';
import { shareViews } from './views.js';

/** SQL from someone who may read the views and do nothing else. */
export interface GuestQuery {
  sql: string;
  /** Unless the statement has a FORMAT clause. */
  format: string;
  /** Settings, and `param_NAME` for each placeholder. */
  settings: Record<string, string>;
  signal: AbortSignal;
}

export const GUEST_LIMITS = { max_execution_time: 60, max_result_rows: 10_000_000 };

/** The others read a template or a schema from a file, or write one. */
const FORMATS = [
  ...['CSV', 'TSV', 'TabSeparated', 'JSONCompactEachRow', 'RowBinary'].flatMap((name) =>
    ['', 'WithNames', 'WithNamesAndTypes'].map((header) => name + header),
  ),
  ...'JSON JSONCompact JSONEachRow JSONLines NDJSON JSONColumns Native Parquet Arrow ArrowStream'.split(' '),
  ...'TabSeparatedRaw Pretty PrettyCompact Vertical Markdown'.split(' '),
];
/** These only change how values are written. */
const FREE_SETTINGS = [
  'date_time_output_format',
  'output_format_json_quote_64bit_integers',
  'output_format_json_quote_denormals',
  'output_format_arrow_string_as_string',
  'result_overflow_mode',
  'session_timezone',
];
/** Weir's own connections differ here from what a client expects of a server. */
const SERVER_DEFAULTS = { date_time_output_format: 'simple' };

/** Runs a guest's query on the embedded store, to its end. The caller reads or destroys `body`. */
export async function queryAsGuest(
  connection: Connection,
  query: GuestQuery,
): Promise<{ body: Readable; format: string }> {
  const { signal } = query;
  const settings = checkSettings(query.settings);
  const statement = await checkStatement(connection, query.sql, signal);
  const asked = (statement.format ?? query.format).toLowerCase();
  const format =
    FORMATS.find((name) => name.toLowerCase() === asked) ?? refuse(`the formats are ${FORMATS.join(', ')}`);
  await shareViews(connection, signal);
  const body = Readable.from(connection.query({ sql: statement.sql, format, guest: settings, signal }), {
    objectMode: false,
  });
  await once(body, 'readable');
  return { body, format };
}

/** A limit can be lowered. Clients ask for higher ones unbidden, so those are not refused, but get the usual. */
function checkSettings(given: Record<string, string>): Record<string, string> {
  for (const name of Object.keys(given)) {
    if (!Object.hasOwn(GUEST_LIMITS, name) && !FREE_SETTINGS.includes(name) && !/^param_\w+$/.test(name))
      refuse(`the setting "${name}" can't be changed`);
  }
  const limits = Object.entries(GUEST_LIMITS).map(([name, most]): [string, string] => {
    const asked = Math.ceil(Number(given[name]));
    return [name, String(asked > 0 ? Math.min(asked, most) : most)];
  });
  const settings: Record<string, string> = { ...SERVER_DEFAULTS, ...given, ...Object.fromEntries(limits) };
  // Only a client's own limit may cut a result short without an error.
  if (settings.max_result_rows !== given.max_result_rows) delete settings.result_overflow_mode;
  return settings;
}
