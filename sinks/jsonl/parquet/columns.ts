import { isNumeric, type Numeric } from '../../../base/numbers.js';
import { readMoment } from '../../../base/time.js';
import type { FieldShape } from '../../../engine/known-fields.js';

/** For each type of event, the fields that the pipeline's check knows it to have. */
export type Declared = Record<string, Record<string, FieldShape>>;

type Scalar = keyof typeof SCALARS;
/** The narrowest type that holds all values so far. Undefined while they were all null. */
type Type = Scalar | Numbers | { items: Type } | Struct | undefined;
type Struct = Map<string, Type>;

/** What the numbers of a column were like so far. */
class Numbers {
  private least: Numeric = 0;
  private most: Numeric = 0;
  private hasFraction = false;
  private hasLong = false;

  constructor(private readonly isDeclaredWhole: boolean) {}

  add(value: Numeric): this {
    if (typeof value === 'bigint') this.hasLong = true;
    else this.hasFraction ||= !Number.isSafeInteger(value);
    if (value < this.least) this.least = value;
    if (value > this.most) this.most = value;
    return this;
  }

  /** A whole number that no type holds beside the others is kept as text, and never rounded. */
  get sql(): string {
    const { least, most, hasFraction, hasLong } = this;
    if (!hasLong) return this.isDeclaredWhole && !hasFraction ? 'Int64' : 'Float64';
    if (hasFraction) return 'String';
    if (least >= -(2n ** 63n) && most < 2n ** 63n) return 'Int64';
    return least >= 0 && most < 2n ** 64n ? 'UInt64' : 'String';
  }
}

const SCALARS = { truth: 'Bool', time: "DateTime64(6, 'UTC')", text: 'String' };
const MAX_COLUMNS = 2000;
/** An object with more names than this is a map, and is kept as JSON text. So is what lies deeper. */
const [MAX_MEMBERS, MAX_DEPTH] = [100, 8];
const ISO_TIME = /^(19|2[01])\d\d-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,6})?(Z|[+-]\d\d:\d\d)$/;
/** What ClickHouse takes as the name of a tuple's member. */
const PLAIN_NAME = /^(?!null$)[a-z_]\w*$/i;

/**
 * Finds a file's columns. Files of one sink should agree, so declared fields are columns even where no row has them,
 * and a number is whole only if it is declared so: a ratio may well be 2 throughout one hour.
 */
export class Columns {
  private readonly types: Struct = new Map();
  private readonly kinds = new Set<string>();

  constructor(private readonly declared: Declared) {}

  add(row: Record<string, unknown>): void {
    const { types, kinds, declared } = this;
    const kind = 'v' in row && Object.hasOwn(declared, String(row.type)) ? String(row.type) : 'row';
    if (!kinds.has(kind)) {
      kinds.add(kind);
      for (const [name, shape] of Object.entries(declared[kind] ?? {}))
        types.set(name, types.get(name) ?? typeOf(shape));
    }
    for (const name in row) {
      const isTime = name === 'time' && types.get(name) === undefined && typeof row[name] === 'string';
      types.set(name, widened(isTime ? 'time' : types.get(name), row[name], 0));
    }
    if (types.size > MAX_COLUMNS) throw new Error(`its rows have over ${MAX_COLUMNS} different fields`);
  }

  /** As ClickHouse's `file()` takes it. */
  get structure(): string {
    if (this.types.has('')) throw new Error('a field has no name');
    return membersOf(this.types.size > 0 ? this.types : new Map([['time', 'time']]));
  }
}

function typeOf({ type, format, items, properties }: FieldShape): Type {
  if (type === 'string') return format === 'date-time' ? 'time' : 'text';
  if (type === 'array')
    return { items: typeof items === 'object' && !Array.isArray(items) ? typeOf(items) : undefined };
  if (type === 'object') {
    return (
      properties && new Map(Object.entries(properties).map(([name, shape]) => [name, typeOf(shape as FieldShape)]))
    );
  }
  if (type === 'integer' || type === 'number') return new Numbers(type === 'integer');
  return type === 'boolean' ? 'truth' : undefined;
}

/** Values that have no type in common are kept as text. */
function widened(type: Type, value: unknown, depth: number): Type {
  if (value === null || type === 'text') return type;
  if (typeof value === 'string') return type === 'time' && isTime(value) ? type : 'text';
  if (typeof value === 'boolean') return (type ?? 'truth') === 'truth' ? 'truth' : 'text';
  if (isNumeric(value)) {
    const numbers = type ?? new Numbers(false);
    return numbers instanceof Numbers ? numbers.add(value) : 'text';
  }
  if (depth === MAX_DEPTH || typeof type === 'string' || type instanceof Numbers) return 'text';
  if (Array.isArray(value)) {
    if (type instanceof Map) return 'text';
    return { items: value.reduce((items: Type, item) => widened(items, item, depth + 1), type?.items) };
  }
  const members = type ?? new Map<string, Type>();
  if (!(members instanceof Map)) return 'text';
  for (const [name, member] of Object.entries(value as object)) {
    if (!members.has(name) && (members.size === MAX_MEMBERS || !PLAIN_NAME.test(name))) return 'text';
    members.set(name, widened(members.get(name), member, depth + 1));
  }
  return members;
}

const isTime = (text: string): boolean => ISO_TIME.test(text) && readMoment(text) !== undefined;

function sqlOf(type: Type = 'text'): string {
  if (typeof type === 'string') return `Nullable(${SCALARS[type]})`;
  if (type instanceof Numbers) return `Nullable(${type.sql})`;
  if (type instanceof Map) return type.size > 0 ? `Tuple(${membersOf(type)})` : sqlOf('text');
  return `Array(${sqlOf(type.items)})`;
}

function membersOf(members: Struct): string {
  return [...members].map(([name, type]) => `\`${name.replace(/[\\`]/g, '\\$&')}\` ${sqlOf(type)}`).join(', ');
}
