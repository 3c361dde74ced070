import { z } from 'zod';
import { increasingTime } from '../base/clock.js';
import { UsageError } from '../base/errors.js';
import { stringifyJson } from '../base/json.js';
import { unknownName } from '../base/names.js';
import { duration } from '../base/quantities.js';
import { defineSource, type OptionProblem } from '../engine/component.js';
import { pathOf, valueAt } from '../engine/fields.js';
import { rowFields } from '../engine/known-fields.js';
import type { Row } from '../events/index.js';
import { rowMaker, timeFields, timeOptions } from '../events/read-back.js';
import { checkQuery, placeholdersIn, queryParams, queryText } from '../services/query-options.js';
import { MAX_KEYS, repeatQuery } from '../services/repeated-query.js';
import { checkSchedule, pause } from '../services/schedule.js';
import { store } from '../services/store.js';
import { streamRows } from '../store/connection/row-stream.js';
import { selectedColumns } from '../store/select-list.js';

type Fields = Record<string, unknown>;
const SPAN = ['since', 'until'];

const options = {
  query: queryText
    .overwrite((query) => query.replace(/\{(since|until)\}/g, '{$1:DateTime}'))
    .describe('A SELECT. {since} is the time at which the last round ended, and {until} that at which this one does'),
  params: queryParams,
  key: z
    .array(z.string().min(1))
    .min(1)
    .optional()
    .describe('The columns that make a row the same. Each is then given once, also across runs'),
  existing: z.boolean().default(true).describe('With key or {since}: also give what the very first round finds'),
  every: pause.optional().describe('Ask again after this pause. Default: once'),
  cron: z.string().optional().describe('Ask at these times, such as "0 9 * * *". Missed ones are made up for once'),
  timezone: z.string().default('UTC').describe('For cron, such as Europe/Berlin'),
  stop_at_end: z.boolean().default(false).describe('Ask once, now, and end, whatever the schedule'),
  lag: duration.prefault('1m').describe('How far {until} lies in the past, so that rows on their way are not missed'),
  ...timeOptions,
};
type Options = z.output<z.ZodObject<typeof options>>;

export const sqlSource = defineSource({
  name: 'sql',
  summary: 'Gives the rows of a query on the store, once or on a schedule.',
  delivery:
    'At least once. A key is remembered once its row is stored, and {since} moves on once all rows of a round are. ' +
    `With key, a result may have ${MAX_KEYS.toLocaleString('en')} rows.`,
  gives: ['row'],
  options,
  example: { query: 'SELECT infohash, name FROM torrents WHERE announces > 100', key: ['infohash'], every: '5m' },
  check(options) {
    const { query, params, key, existing } = options;
    const problems = [
      ...checkQuery(query, params, SPAN),
      ...checkSchedule(options),
      ...checkColumns(options, selectedColumns(query)),
    ];
    const placeholders = placeholdersIn(query);
    if (!existing && !key && !placeholders.includes('since'))
      problems.push({ path: ['existing'], message: 'it needs "key", or {since} in the query' });
    if (placeholders.includes('since') && !placeholders.includes('until') && !key) {
      const message = 'with {since} alone, the newest rows would come twice; add "< {until}", or a "key"';
      problems.push({ path: ['query'], message });
    }
    return problems;
  },
  fieldsWith: ({ query }) => rowFields(selectedColumns(query)),
  async run(options, outlet, stage) {
    const { query, params, key, every, cron } = options;
    const connection = await stage.run.use(store);
    const needsTime = cron !== undefined || placeholdersIn(query).includes('since');
    const remembers = needsTime || key !== undefined;
    const progress = { done: 0, total: 0 };
    // Such a result is read again from its start, as a file is.
    if (!remembers && every === undefined) stage.progress = progress;
    const paths = key?.map(pathOf);
    const keyOf = paths && ((fields: Fields) => textOf(paths.map((path) => valueAt(fields, path) ?? null)));
    const [makeRow, now] = [rowMaker(options), increasingTime(stage.run.clock)];
    const rowOf = (fields: Fields): Row[] => {
      try {
        return [makeRow(fields, now, keyOf?.(fields))];
      } catch (error) {
        stage.in++;
        stage.fail(stringifyJson(fields), error);
        return [];
      }
    };
    await repeatQuery<Fields>(
      {
        ...options,
        noun: 'rows',
        needsTime,
        subject: remembers ? [query.replace(/\s+/g, ' '), params, key] : undefined,
        async *read(span) {
          const statement = { sql: query, params: { ...params, ...span }, signal: outlet.signal };
          for await (const { columns, rows, total } of streamRows(connection, statement)) {
            const [problem] = checkColumns(options, columns);
            if (problem) throw new UsageError(`${stage.id}: ${problem.path[0]}: ${problem.message}`);
            Object.assign(progress, { done: progress.done + rows.length, total });
            yield { items: rows, total };
          }
        },
        keyOf,
        rowsOf: (items) => items.flatMap(rowOf),
      },
      outlet,
      stage,
    );
  },
});

const textOf = (values: unknown[]): string =>
  values.length === 1 && typeof values[0] === 'string' ? values[0] : stringifyJson(values);

function checkColumns(options: Options, columns: readonly string[] | undefined): OptionProblem[] {
  if (!columns) return [];
  const named = { key: options.key ?? [], time: timeFields(options).filter((name) => name !== 'time') };
  return Object.entries(named).flatMap(([option, names]) =>
    names
      .filter((name) => !columns.some((column) => `${name}.`.startsWith(`${column}.`)))
      .map((name) => ({ path: [option], message: unknownName('column', name, columns) })),
  );
}
