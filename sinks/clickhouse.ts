import { z } from 'zod';
import { byteSize, duration } from '../base/quantities.js';
import { defineSink, type Narrowing, type OptionProblem } from '../engine/component.js';
import { keepAddresses } from '../engine/keep-addresses.js';
import type { Stage } from '../engine/stage.js';
import { eventKinds, type EventKind, type WeirEvent } from '../events/index.js';
import type { Magnet, Row, StoredTorrent, TokenizedTorrent, Torrent } from '../events/index.js';
import { makingTables } from '../services/sink-tables.js';
import { WHEN_FULL } from '../services/store-cap.js';
import { checkColumns, openOwnTable, type TableWriter } from './clickhouse/own-table.js';
import { store } from '../services/store.js';
import type { Connection } from '../store/connection/connection.js';
import { checkOwnTable, type OwnTable } from '../store/schema/own-tables.js';
import { KindWriter, storedKinds } from './clickhouse/kinds.js';
import { Maintenance } from './clickhouse/maintenance.js';
import { toOwnTable, toWeirsTables } from './clickhouse/writer.js';

const options = {
  keep_addresses: keepAddresses,
  retention: duration
    .optional()
    .describe(
      "Drop this pipeline's raw rows of a day this long after their last write, and keep the totals. Default or 0: never",
    ),
  max_size: byteSize.optional().describe('The most that the tables and saved state may take. Default or 0: no limit'),
  when_full: z
    .enum(WHEN_FULL)
    .default('stop')
    .describe('At max_size: stop the run, pause it until there is space, or evict what was not seen for longest'),
  table: z.string().optional().describe("Write any event to a table of this name, in place of Weir's own tables"),
  key: z
    .array(z.string())
    .min(1)
    .optional()
    .describe('With table: the columns that identify a row. The last written counts'),
  columns: z
    .record(z.string(), z.string())
    .optional()
    .describe('With table: a ClickHouse type for each field to store. A column is added to a table that lacks it'),
};
type Options = z.output<z.ZodObject<typeof options>>;

const sink = defineSink({
  name: 'clickhouse',
  summary: 'Writes events to the store, embedded or the server that --clickhouse names.',
  delivery:
    'An event is synced to disk before its source commits, and writing it twice changes nothing. ' +
    'Sightings of a day that retention closed are dropped. A full disk or a paused store holds events back.',
  takes: eventKinds,
  takesWith: ({ table }) => (table === undefined ? storedKinds() : eventKinds()),
  options,
  example: { retention: '30d', max_size: '50GB' },
  check: checkTable,
  reads: ({ columns }) => Object.keys(columns ?? {}),
  async open(options, stage) {
    const { keep_addresses } = options;
    const { connection, kinds, writeRows } = await makingTables(stage.run, openTables(options, stage));
    const maintenance = await Maintenance.start(connection, options, stage);
    return writeRows
      ? toOwnTable(writeRows, maintenance)
      : toWeirsTables(connection, kinds, maintenance, keep_addresses);
  },
});

type StoredEvent = Exclude<WeirEvent, Torrent | Magnet | Row> | TokenizedTorrent | StoredTorrent;

export const clickhouse = sink as Narrowing<typeof sink, { table: string }, StoredEvent>;

async function openTables(
  options: Options,
  stage: Stage,
): Promise<{ connection: Connection; kinds: KindWriter; writeRows: TableWriter | undefined }> {
  const connection = await stage.run.use(store);
  const table = tableOf(options);
  const kinds = new KindWriter(connection, options.keep_addresses, stage);
  const writeRows = table && (await openOwnTable(connection, table, options.keep_addresses));
  if (table) stage.gauges.set('table', () => table.name);
  else await kinds.prepareTables();
  return { connection, kinds, writeRows };
}

function tableOf({ table, key = [], columns = {} }: Options): OwnTable | undefined {
  return table === undefined ? undefined : { name: table, key, columns };
}

function checkTable(options: Options, incoming: readonly EventKind[]): OptionProblem[] {
  const given = (['table', 'key', 'columns'] as const).filter((name) => options[name] !== undefined);
  if (given.length === 0) return [];
  const table = tableOf(options);
  if (!table || given.length < 3)
    return [{ path: given.slice(0, 1), message: '"table", "key" and "columns" go together' }];
  return [...checkOwnTable(table), ...checkColumns(table, incoming, options.keep_addresses)];
}
