import { existsSync } from 'node:fs';
import { pipe, tap } from 'rxjs';
import { z } from 'zod';
import { causeOf, UsageError } from '../base/errors.js';
import { inputFile } from '../base/input-file.js';
import { defineOperator, type OptionProblem } from '../engine/component.js';
import { fieldName } from '../engine/fields.js';
import { withHolds } from '../engine/flow.js';
import { typesIn, withAdded } from '../engine/known-fields.js';
import { transform } from '../engine/transform.js';
import { checkFields, fieldOf, toJson, type EventType, type WeirEvent } from '../events/index.js';
import { fieldSetter, isOwnField } from '../events/set-field.js';
import { encodingOption } from '../protocols/input/decode.js';
import { checkQuery, queryParams, queryText } from '../services/query-options.js';
import { pause } from '../services/schedule.js';
import { selectedColumns } from '../store/select-list.js';
import { readCsvTable } from './lookup/csv.js';
import { readMmdbTable } from './lookup/mmdb.js';
import { addedColumns, followQuery } from './lookup/query.js';
import type { Table } from './lookup/table.js';

const options = {
  file: inputFile
    .optional()
    .describe('A MaxMind DB named *.mmdb, or a CSV file with a header. Either may be gzip or zstd'),
  encoding: encodingOption,
  query: queryText.optional().describe('In place of a file: a SELECT on the store'),
  params: queryParams,
  refresh: pause.prefault('10m').describe('With query: the pause before it is asked again'),
  by: z
    .array(z.string().min(1))
    .min(1)
    .default(['address'])
    .describe(
      "The event's fields to look up. They are compared as text: as they are spelt, or else in any letter case",
    ),
  key: z.array(z.string().min(1)).optional().describe('The columns that hold them. Default: those of the same names'),
  fields: z
    .array(fieldName)
    .min(1)
    .max(1000)
    .optional()
    .describe(
      'What to add. CSV and query: columns, by default all others. MMDB: country, asn and network by default; also city, ' +
        'continent, or a path such as location.latitude',
    ),
  rename: z.record(z.string(), fieldName).default({}).describe('New names for some of them, as old: new'),
  unmatched: z.enum(['keep', 'drop']).default('keep').describe('What becomes of an event for which there is no entry'),
};
type Options = z.output<z.ZodObject<typeof options>> & {
  /** Under `weir test`, the query's result. */
  mock?: Record<string, unknown>[];
};

/** A run that has looked up this many events in vain says so without waiting for its end. */
const TRIES_BEFORE_WARNING = 10_000;

export const lookup = defineOperator({
  name: 'lookup',
  summary: "Adds fields from a CSV file or a query, or an address's country and network from an MMDB file.",
  delivery:
    'Loses nothing, unless "unmatched" is drop. A file or a query is read before the sources start, and a query ' +
    'again after each "refresh".',
  options,
  example: { file: 'GeoLite2-Country.mmdb', fields: ['country'] },
  check(options, incoming) {
    const { file, query, params } = options;
    if ((file === undefined) === (query === undefined))
      return [{ path: [], message: 'needs either "file" or "query"' }];
    const problems = [
      ...checkFields(options.by, incoming, (_, index) => ['by', index]),
      ...(query === undefined ? [] : checkQuery(query, params)),
    ];
    try {
      const added = addedBy(options)?.fields;
      return added ? [...problems, ...checkNames(added, options, typesIn(incoming))] : problems;
    } catch (error) {
      return [...problems, { path: [file === undefined ? 'query' : 'file'], message: causeOf(error) }];
    }
  },
  fieldsWith(options, fields) {
    const added = checked.get(options);
    if (!added && !options.fields) return { ...fields, isOpen: true };
    const names = renamed(added?.fields ?? options.fields ?? [], options);
    return withAdded(fields, Object.fromEntries(names.map((name, index) => [name, added?.shapes[index] ?? {}])));
  },
  reads: ({ by }) => by,
  mockedBy(options, answers) {
    const mock = answers.map((event) => toJson(event));
    return options.query === undefined ? undefined : { ...options, mock };
  },
  create(options, stage) {
    const { file, by } = options;
    let table: Table | undefined;
    let setters: ReturnType<typeof fieldSetter>[] = [];
    /** The types of event that are known to have no field of their own among those that are added. */
    const free = new Set<EventType>();
    const use = (fresh: Table): void => {
      [table, setters] = [fresh, renamed(fresh.fields, options).map(fieldSetter)];
      free.clear();
    };
    const ending = new AbortController();
    if (file !== undefined) use(fileTable(file, options));
    // Not sooner, since only then do the sinks begin to make their tables.
    const subscribe = (): void => {
      if (file === undefined) followQuery(options, use, stage, AbortSignal.any([ending.signal, stage.run.stopped]));
    };

    let [matched, unmatched] = [0, 0];
    stage.gauges.set('unmatched', () => unmatched);
    const warnIfInVain = (): void => {
      if (matched > 0 || unmatched === 0) return;
      stage.warn(`${file ?? 'the query'} had nothing for the ${by.join(' and ')} of any of ${unmatched} events`);
    };
    const enrich = (event: WeirEvent): WeirEvent | undefined => {
      if (table && !free.has(event.type)) {
        // The check can't know the columns of every query.
        const [problem] = checkNames(table.fields, options, [event.type]);
        if (problem) throw new UsageError(`${stage.id}: ${problem.message}`);
        free.add(event.type);
      }
      const values = table?.find(by.map((field) => fieldOf(event, field)));
      if (values) {
        matched++;
        return setters.reduce(
          (more, set, index) => (values[index] === undefined ? more : set(more, values[index])),
          event,
        );
      }
      if (++unmatched === TRIES_BEFORE_WARNING) warnIfInVain();
      return options.unmatched === 'keep' ? event : undefined;
    };
    const complete = (): unknown => unmatched < TRIES_BEFORE_WARNING && warnIfInVain();
    return pipe(
      transform(enrich, 'unmatched'),
      withHolds(tap({ subscribe, complete, finalize: () => ending.abort() })),
    );
  },
});

/** What the check has learnt. It reads a file, and the run then uses what it read. */
const checked = new WeakMap<Options, Table | Omit<Table, 'find'>>();

/** Undefined where only a run can tell. */
function addedBy(options: Options): Omit<Table, 'find'> | undefined {
  const { file, query = '' } = options;
  if (file !== undefined) return existsSync(file) ? fileTable(file, options) : undefined;
  const columns = selectedColumns(query);
  if (columns) checked.set(options, { fields: addedColumns(options, columns), shapes: [] });
  return checked.get(options);
}

function fileTable(file: string, options: Options): Table {
  const known = checked.get(options);
  if (known && 'find' in known) return known;
  try {
    const table = (/\.mmdb(\.gz|\.zst)?$/i.test(file) ? readMmdbTable : readCsvTable)(file, options);
    checked.set(options, table);
    return table;
  } catch (error) {
    throw new UsageError(`${file}: ${causeOf(error)}`);
  }
}

function renamed(fields: readonly string[], { rename }: Options): string[] {
  return fields.map(
    (field) => (Object.hasOwn(rename, field) ? rename[field] : undefined) ?? field.replaceAll('.', '_'),
  );
}

function checkNames(fields: readonly string[], options: Options, types: readonly EventType[]): OptionProblem[] {
  const strays = Object.keys(options.rename).filter((field) => !fields.includes(field));
  const clashes = renamed(fields, options).flatMap((name, index, names) => {
    if (names.indexOf(name) < index) return `two fields would be named "${name}"`;
    const type = types.find((type) => isOwnField(type, name));
    return type ? `${type} events already have a "${name}"; give the new one another name with "rename"` : [];
  });
  return [
    ...strays.map((field) => ({ path: ['rename', field], message: `it is not among ${fields.join(', ')}` })),
    ...clashes.map((message) => ({ path: ['fields'], message })),
  ];
}
