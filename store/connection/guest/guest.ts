import { once } from 'node:events';
import { Readable } from 'node:stream';
import pLimit from 'p-limit';
import { selectRows, type Connection, type Query, type Reader } from '../connection.js';
import { separatedValues, TEXT_ROWS, textBlocks } from '../text-rows.js';
import { checkStatement, refuse } from './check.js';
import { asNativeBlocks } from './native-blocks.js';
import { shareViews } from './views.js';

export interface GuestQuery {
  sql: string;
  /** Unless the statement has a FORMAT clause. */
  format: string;
  /** Makes `format` win over that clause. */
  isFormatFixed?: boolean;
  /** Settings, and `param_NAME` for each placeholder. */
  settings?: Record<string, string>;
  /** The revision of the Native format that the client reads. */
  revision?: number;
  signal?: AbortSignal | undefined;
}

export const GUEST_LIMITS = { max_execution_time: 60, max_result_rows: 10_000_000 };
/**
 * The embedded engine has limits of its own for guests. `readonly` is 2 because 1 would refuse the SETTINGS inside
 * Weir's views.
 */
const ON_A_SERVER = { readonly: '2', max_result_bytes: String(2 ** 30), max_memory_usage: String(2 ** 32) };

const HEADINGS = { '': [], WithNames: ['name'], WithNamesAndTypes: ['name', 'type'] } as const;
/** The others read a template or a schema from a file, or write one. */
const FORMATS = [
  ...['CSV', 'TSV', 'TabSeparated', 'JSONCompactEachRow', 'JSONCompactStringsEachRow', 'RowBinary'].flatMap((name) =>
    Object.keys(HEADINGS).map((headings) => name + headings),
  ),
  ...'JSON JSONCompact JSONEachRow JSONLines NDJSON JSONColumns Native Parquet Arrow ArrowStream'.split(' '),
  ...'TabSeparatedRaw Pretty PrettyCompact Vertical Markdown'.split(' '),
];
/** These only change how values are written, or ask for fewer rows. */
const FREE_SETTINGS = [
  'date_time_output_format',
  'limit',
  'output_format_json_quote_64bit_integers',
  'output_format_json_quote_denormals',
  'output_format_arrow_string_as_string',
  'result_overflow_mode',
  'session_timezone',
];
/** Weir's own connections differ here from what a client expects of a server. */
const SERVER_DEFAULTS = { date_time_output_format: 'simple' };

/** Runs the SQL of someone who may read the views and do nothing else. */
export class Guest implements Reader {
  /** One query must not drop a view that another has just found to be in order. */
  private readonly sharing = pLimit(1);

  constructor(
    private readonly connection: Connection,
    private readonly isEmbedded: boolean,
  ) {}

  /** As Weir's own connections answer: in the format asked for, with times in ISO form. */
  async *query({ sql, format, signal }: Query): AsyncIterable<Uint8Array> {
    yield* (await this.run({ sql, format, signal, isFormatFixed: true, settings: { date_time_output_format: 'iso' } }))
      .body;
  }

  /** Runs a query to its end. The caller reads or destroys `body`. */
  async run(query: GuestQuery): Promise<{ body: Readable; format: string }> {
    const { signal, revision } = query;
    const { connection, isEmbedded } = this;
    const guest = { ...checkSettings(query.settings ?? {}), ...(!isEmbedded && ON_A_SERVER) };
    const { sql, format: clause } = await checkStatement(connection, query.sql, { signal, isEmbedded });
    const asked = ((!query.isFormatFixed && clause) || query.format).toLowerCase();
    const format =
      FORMATS.find((name) => name.toLowerCase() === asked) ?? refuse(`the formats are ${FORMATS.join(', ')}`);
    if (isEmbedded) await this.sharing(() => shareViews(connection, signal));

    const ask = (wanted: string): AsyncIterable<Uint8Array> => connection.query({ sql, format: wanted, guest, signal });
    let chunks: AsyncIterable<Uint8Array | string>;
    if (format.startsWith('CSV')) {
      chunks = separatedValues(ask(TEXT_ROWS), 'csv', HEADINGS[format.slice(3) as keyof typeof HEADINGS]);
    } else if (format === 'Native' && revision) {
      chunks = asNativeBlocks(ask('Buffers'), await this.columnsOf(sql, guest, signal), revision);
    } else chunks = ask(format);
    const body = Readable.from(chunks, { objectMode: false });
    await once(body, 'readable');
    return { body, format };
  }

  private async columnsOf(
    sql: string,
    settings: Record<string, string>,
    signal: AbortSignal | undefined,
  ): Promise<{ name: string; type: string }[]> {
    const guest = { ...settings, limit: '0', max_result_rows: '0' };
    if (/^(SELECT|WITH|\()/.test(sql)) return selectRows(this.connection, { sql: `DESCRIBE (${sql})`, guest, signal });
    // The other statements can't be described, and cost nothing to run twice.
    for await (const { columns } of textBlocks(this.connection.query({ sql, format: TEXT_ROWS, guest, signal })))
      return columns;
    return [];
  }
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
