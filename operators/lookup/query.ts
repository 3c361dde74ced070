import { sleep } from '../../base/clock.js';
import { causeOf, WeirError } from '../../base/errors.js';
import { unknownName } from '../../base/names.js';
import type { Stage } from '../../engine/stage.js';
import { sizeOf } from '../../events/index.js';
import { tablesMade } from '../../services/sink-tables.js';
import { store } from '../../services/store.js';
import type { Parameters } from '../../store/connection/connection.js';
import { streamRows, type RowBlock } from '../../store/connection/row-stream.js';
import { Entries, keyOf } from './entries.js';
import type { Table, TableOptions } from './table.js';

const MAX_MEBIBYTES = 256;
const EMPTY_ROW_BYTES = sizeOf({ type: 'row', time: 0, key: '', fields: {} });

type Blocks = AsyncIterable<Omit<RowBlock, 'total'>> | Iterable<Omit<RowBlock, 'total'>>;

interface QueryOptions extends TableOptions {
  query?: string | undefined;
  params: Parameters;
  refresh: number;
  mock?: Record<string, unknown>[];
}

/** Gives `use` the result before the sources start, and a new one after each pause. If that fails, the last one holds. */
export function followQuery(
  options: QueryOptions,
  use: (table: Table) => void,
  stage: Stage,
  signal: AbortSignal,
): void {
  const { query: sql = '', params, refresh, mock } = options;
  const read = async (): Promise<void> => {
    await tablesMade(stage.run);
    const blocks = mock ? asBlocks(mock) : streamRows(await stage.run.use(store), { sql, params, signal });
    use(await readQueryTable(options, blocks));
  };
  const keepFresh = async (): Promise<void> => {
    let problem: string | undefined;
    stage.alerts.set('query', () => (problem ? { problem, remedy: 'Its last result holds meanwhile.' } : undefined));
    for (
      await sleep(stage.run.clock, refresh, signal);
      !signal.aborted;
      await sleep(stage.run.clock, refresh, signal)
    ) {
      problem = await read().then(
        () => undefined,
        (error: unknown) => `can't refresh the query: ${causeOf(error)}`,
      );
      if (problem && !signal.aborted) stage.warn(problem);
    }
  };
  stage.run.prepare(
    read().then(
      () => void (mock ?? stage.run.track(keepFresh())),
      (error: unknown) => {
        if (!signal.aborted) throw new WeirError(`${stage.id}: query: ${causeOf(error)}`);
      },
    ),
  );
}

function asBlocks(rows: Record<string, unknown>[]): Blocks {
  return rows.length > 0 ? [{ columns: [...new Set(rows.flatMap((row) => Object.keys(row)))], rows }] : [];
}

/** The columns that a lookup adds. Throws if it names one that isn't among `columns`. */
export function addedColumns({ by, key = by, fields }: TableOptions, columns: readonly string[]): string[] {
  if (key.length !== by.length) throw new Error('"key" needs one column for each field of "by"');
  const lacked = [...key, ...(fields ?? [])].find((name) => !columns.includes(name));
  if (lacked === undefined) return fields ?? columns.filter((name) => !key.includes(name));
  throw new Error(`${unknownName('column', lacked, columns)} ("by" names the event's field, and "key" its column)`);
}

/** A query's result. Its values keep their types, and NULL adds nothing. */
async function readQueryTable(options: TableOptions, blocks: Blocks): Promise<Table> {
  const { by, key = by } = options;
  const entries = new Entries();
  let [added, line, bytes]: [string[], number, number] = [[], 0, 0];
  for await (const { columns, rows } of blocks) {
    added = addedColumns(options, columns);
    for (const fields of rows) {
      bytes += sizeOf({ type: 'row', time: 0, key: '', fields }) - EMPTY_ROW_BYTES;
      if (bytes > MAX_MEBIBYTES * 2 ** 20) throw new Error(`it gives more than ${MAX_MEBIBYTES} MiB`);
      const rowKey = keyOf(key.map((name) => fields[name]));
      const entry = { line: ++line, values: added.map((name) => fields[name] ?? undefined) };
      const clash = rowKey !== undefined && entries.add(rowKey, entry);
      if (!clash) continue;
      throw new Error(`its rows ${clash.line} and ${line} differ for the same ${key.join(' and ')}; add a GROUP BY`);
    }
  }
  return { fields: added, shapes: added.map(() => ({})), find: (key) => entries.find(keyOf(key) ?? '')?.values };
}
