import { z } from 'zod';
import { causeOf, RejectedError } from '../base/errors.js';
import { defineOperator, type Operator, type OptionProblem } from '../engine/component.js';
import { fieldName, fieldOf } from '../engine/fields.js';
import { fieldsIn, shapeOfField, withAdded, type Incoming } from '../engine/known-fields.js';
import { transform } from '../engine/transform.js';
import { checkFields, type Magnet, type Row, type Torrent } from '../events/index.js';
import { timeOptions } from '../events/read-back.js';
import { fieldSetter, isOwnField } from '../events/set-field.js';
import { Columns, FIELDS, mappingOption, OF_OTHER_EVENTS, parseMapping } from '../protocols/dumps/columns.js';
import { RowReader } from '../protocols/dumps/row-reader.js';
import { magnetPeers, parseMagnetOrHash } from '../protocols/magnet.js';

const options = {
  to: z.enum(['magnet', 'torrent']).describe('A magnet is for resolve or scrape, and a torrent can be stored as it is'),
  map: mappingOption,
  dates: timeOptions.dates,
  keep: z
    .array(fieldName)
    .max(1000)
    .default([])
    .describe("Fields of the row to add to the event. A torrent's are stored"),
};
type Options = z.output<z.ZodObject<typeof options>>;

const operator = defineOperator({
  name: 'convert',
  summary: 'Makes a magnet or a torrent of each row. It finds the columns as "weir import" does.',
  delivery: 'Loses nothing. A row without a hash, or with a value that cannot be read, goes to the dead letters.',
  takes: ['row'],
  gives: ['magnet', 'torrent'],
  givesWith: ({ to }) => [to],
  options,
  example: { to: 'magnet' },
  check,
  fieldsWith: ({ keep }, _, incoming, type) =>
    withAdded(fieldsIn([], type), Object.fromEntries(keep.map((name) => [name, shapeOfField(name, incoming) ?? {}]))),
  reads: (options) => [...options.keep, ...mappedColumns(options)],
  create({ to, map, dates, keep }, stage) {
    const fields = FIELDS.filter((field) => !OF_OTHER_EVENTS.includes(field));
    const reader = new RowReader(new Columns(parseMapping(map), fields), { dates });
    const convert = (row: Row): Magnet | Torrent => {
      const values = withLink(valuesOf(row, reader.columns), reader);
      if (to === 'torrent') {
        const { details, added = row.time } = reader.read(values);
        return { type: 'torrent', time: added, ...details };
      }
      const infohash = reader.hashOf(values);
      const link = Object.values(values).find((value) => isLink(value) && parseMagnetOrHash(value) === infohash);
      return {
        type: 'magnet',
        time: row.time,
        infohash,
        place: stage.id,
        peers: isLink(link) ? magnetPeers(link) : [],
      };
    };
    const setters = keep.map((name) => ({ name, set: fieldSetter(name) }));
    return transform((row: Row) => {
      try {
        return setters.reduce(
          (event, { name, set }) => set(event, fieldOf(row, name) ?? undefined, true) as typeof event,
          convert(row),
        );
      } catch (error) {
        // The reader's advice names the flags of `weir import`.
        throw new RejectedError(causeOf(error).replace(/--(map|dates) (\S+)/g, '"$1: $2"'));
      }
    });
  },
});

type Given = NonNullable<Parameters<typeof operator>[0]>;
export const convert = operator as Operator<Given & { to: 'magnet' }, Row, Magnet> &
  Operator<Given & { to: 'torrent' }, Row, Torrent>;

const mappedColumns = ({ map }: Options): string[] => Object.values(parseMapping(map)).filter(Boolean);

function check(options: Options, incoming: Incoming): OptionProblem[] {
  const { to, keep } = options;
  const clashes = keep.flatMap((name, index) =>
    isOwnField(to, name)
      ? { path: ['keep', index], message: `${to} events already have a "${name}"; rename it first` }
      : [],
  );
  try {
    return [
      ...checkFields(mappedColumns(options), incoming, () => ['map']),
      ...checkFields(keep, incoming, (_, index) => ['keep', index]),
      ...clashes,
    ];
  } catch (error) {
    return [{ path: ['map'], message: causeOf(error) }];
  }
}

/** A column that `map` names may lie within a field. */
function valuesOf(row: Row, { mapping }: Columns): Record<string, unknown> {
  const nested = Object.values(mapping).filter((column) => column.includes('.'));
  return { ...row.fields, ...Object.fromEntries(nested.map((column) => [column, fieldOf(row, column)])) };
}

const isLink = (value: unknown): value is string => typeof value === 'string' && /^\s*magnet[:%]/i.test(value);

/** A magnet link says what it is, whatever its field is called: feeds have it as `link` or `enclosure`. */
function withLink(values: Record<string, unknown>, { columns }: RowReader): Record<string, unknown> {
  if (columns.mapping.hash !== undefined) return values;
  if (columns.planFor(Object.keys(values)).sources.hash.some((column) => values[column])) return values;
  const names = Object.keys(values).filter((name) => isLink(values[name]));
  const hashes = new Set(names.map((name) => parseMagnetOrHash(values[name] as string)));
  if (hashes.size > 1) throw new Error(`${names.join(' and ')} have different links; choose with --map hash=FIELD`);
  if (names[0] === undefined) throw new Error('it has neither a magnet link nor a field such as infohash');
  return { ...values, magnet: values[names[0]] };
}
