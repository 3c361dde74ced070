import { existsSync } from 'node:fs';
import { pipe, tap } from 'rxjs';
import { z } from 'zod';
import { causeOf, UsageError } from '../base/errors.js';
import { inputFile } from '../base/input-file.js';
import { defineOperator, type OptionProblem } from '../engine/component.js';
import { fieldName } from '../engine/fields.js';
import { withHolds } from '../engine/flow.js';
import { typesIn, withAdded, type Incoming } from '../engine/known-fields.js';
import { transform } from '../engine/transform.js';
import { checkFields, fieldOf, type WeirEvent } from '../events/index.js';
import { fieldSetter, isOwnField } from '../events/set-field.js';
import { encodingOption } from '../protocols/input/decode.js';
import { readCsvTable } from './lookup/csv.js';
import { readMmdbTable } from './lookup/mmdb.js';
import type { Table } from './lookup/table.js';

const options = {
  file: inputFile.describe('A MaxMind DB named *.mmdb, or a CSV file with a header. Either may be gzip or zstd'),
  encoding: encodingOption,
  by: z
    .array(z.string().min(1))
    .min(1)
    .default(['address'])
    .describe(
      "The event's fields to look up. They are compared as text: as they are spelt, or else in any letter case",
    ),
  key: z
    .array(z.string().min(1))
    .optional()
    .describe('The CSV columns that hold them. Default: those of the same names'),
  fields: z
    .array(fieldName)
    .min(1)
    .max(1000)
    .optional()
    .describe(
      'What to add. CSV: columns, by default all others. MMDB: country, asn and network by default; also city, ' +
        'continent, or a path such as location.latitude',
    ),
  rename: z.record(z.string(), fieldName).default({}).describe('New names for some of them, as old: new'),
  unmatched: z
    .enum(['keep', 'drop'])
    .default('keep')
    .describe('What becomes of an event that the file has nothing for'),
};
type Options = z.output<z.ZodObject<typeof options>>;

/** A run that has looked up this many events in vain says so without waiting for its end. */
const TRIES_BEFORE_WARNING = 10_000;

export const lookup = defineOperator({
  name: 'lookup',
  summary: "Adds fields from a CSV file, or an address's country and network from an MMDB file.",
  delivery: 'Loses nothing, unless "unmatched" is drop. The file is read once, when the run starts.',
  options,
  example: { file: 'GeoLite2-Country.mmdb', fields: ['country'] },
  check(options, incoming) {
    const problems = checkFields(options.by, incoming, (_, index) => ['by', index]);
    try {
      return existsSync(options.file) ? [...problems, ...checkNames(options, incoming)] : problems;
    } catch (error) {
      return [...problems, { path: ['file'], message: causeOf(error) }];
    }
  },
  fieldsWith(options, fields) {
    const table = tables.get(options);
    if (!table && !options.fields) return { ...fields, isOpen: true };
    const names = renamed(table?.fields ?? options.fields ?? [], options);
    return withAdded(fields, Object.fromEntries(names.map((name, index) => [name, table?.shapes[index] ?? {}])));
  },
  reads: ({ by }) => by,
  create(options, stage) {
    const table = tableFor(options);
    const setters = renamed(table.fields, options).map(fieldSetter);
    let [matched, unmatched] = [0, 0];
    stage.gauges.set('unmatched', () => unmatched);
    const warnIfInVain = (): void => {
      if (matched > 0 || unmatched === 0) return;
      stage.warn(`${options.file} had nothing for the ${options.by.join(' and ')} of any of ${unmatched} events`);
    };
    const enrich = (event: WeirEvent): WeirEvent | undefined => {
      const values = table.find(options.by.map((field) => fieldOf(event, field)));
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
    return pipe(
      transform(enrich, 'unmatched'),
      withHolds(tap({ complete: () => unmatched < TRIES_BEFORE_WARNING && warnIfInVain() })),
    );
  },
});

/** The check reads the file, and the run then uses what it read. */
const tables = new WeakMap<Options, Table>();

function tableFor(options: Options): Table {
  try {
    const table =
      tables.get(options) ?? (/\.mmdb(\.gz|\.zst)?$/i.test(options.file) ? readMmdbTable : readCsvTable)(options);
    tables.set(options, table);
    return table;
  } catch (error) {
    throw new UsageError(`${options.file}: ${causeOf(error)}`);
  }
}

function renamed(fields: readonly string[], { rename }: Options): string[] {
  return fields.map(
    (field) => (Object.hasOwn(rename, field) ? rename[field] : undefined) ?? field.replaceAll('.', '_'),
  );
}

function checkNames(options: Options, incoming: Incoming): OptionProblem[] {
  const { fields } = tableFor(options);
  const strays = Object.keys(options.rename).filter((field) => !fields.includes(field));
  const clashes = renamed(fields, options).flatMap((name, index, names) => {
    if (names.indexOf(name) < index) return `two fields would be named "${name}"`;
    const type = typesIn(incoming).find((type) => isOwnField(type, name));
    return type ? `${type} events already have a "${name}"; give the new one another name with "rename"` : [];
  });
  return [
    ...strays.map((field) => ({ path: ['rename', field], message: `it is not among ${fields.join(', ')}` })),
    ...clashes.map((message) => ({ path: ['fields'], message })),
  ];
}
