// ClickHouse would store 300 in a UInt8 as 44, 1.239 in a Decimal(9, 2) as 1.23, and a missing Enum as a value that no
// query can read, all without a word. So each value is checked against its column's type before it is sent.
import { isObject } from '../../base/json.js';
import { refuse, scalarWriter, type CellWriter } from './scalar-cells.js';

export type { CellWriter };

/** A quoted text or name, or any one character. */
const TOKEN = /'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`|[^]/g;
const NAMED_MEMBER = /^(?:`((?:[^`\\]|\\.)*)`|(\w+)) (.+)$/s;
/** What a column holds for a missing value, by the start of its type. ClickHouse supplies that of the others. */
const DEFAULTS: [RegExp, unknown][] = [
  [/^(String|FixedString)/, ''],
  [/^(U?Int|Float|BFloat|Decimal)/, 0],
  [/^Bool/, false],
];

/** For a column of `type`, as ClickHouse spells it. Without a value, one that is not `Nullable` holds its default. */
export function cellWriter(type: string): CellWriter {
  const { name, parameters } = partsOf(type);
  if (name === 'LowCardinality') return cellWriter(parameters[0] ?? '');
  const write = valueWriter(type);
  // The default of an Enum would be a guess, or no value of it at all.
  if (/^(Nullable|Enum)/.test(name) || (name === 'Tuple' && type.includes('Enum'))) return write;
  const missing = DEFAULTS.find(([start]) => start.test(name))?.[1] ?? null;
  return (value) => (value === undefined || value === null ? missing : write(value));
}

function valueWriter(type: string): CellWriter {
  const { name, parameters } = partsOf(type);
  const [first = '', second = ''] = parameters;
  if (name === 'LowCardinality') return valueWriter(first);
  if (name === 'SimpleAggregateFunction') return valueWriter(second);
  if (name === 'Tuple') return tupleWriter(parameters);
  if (name === 'Map') return mapWriter(valueWriter(first), valueWriter(second));
  if (name !== 'Nullable' && name !== 'Array') return scalarWriter(name, parameters);
  const write = valueWriter(first);
  if (name === 'Nullable') return (value) => (value === undefined || value === null ? null : write(value));
  return (value) => (Array.isArray(value) ? value.map((item) => write(item)) : refuse(value, 'a list'));
}

function mapWriter(writeKey: CellWriter, writeValue: CellWriter): CellWriter {
  return (value) => {
    if (!isObject(value)) return refuse(value, 'an object');
    const entries = Object.entries(value).map(([key, item]) => [String(writeKey(key)), writeValue(item)] as const);
    const map = Object.fromEntries(entries);
    return Object.keys(map).length === entries.length ? map : refuse(value, 'keys that stay apart in this type');
  };
}

function tupleWriter(parameters: readonly string[]): CellWriter {
  const members = parameters.map((parameter) => {
    const [, quoted, bare, type = parameter] = NAMED_MEMBER.exec(parameter) ?? [];
    return { name: bare ?? quoted?.replace(/\\(.)/gs, '$1'), write: cellWriter(type) };
  });
  const names = members.flatMap(({ name }) => name ?? []);
  const expected = `a list of ${members.length}${names.length > 0 ? `, or an object with no more than ${names.join(', ')}` : ''}`;
  return (value) => {
    const isList = Array.isArray(value) && value.length === members.length;
    const isByName = isObject(value) && names.length > 0 && Object.keys(value).every((key) => names.includes(key));
    if (!isList && !isByName) return refuse(value, expected);
    const given = new Map(Object.entries(value));
    const cells = members.map(({ name = '', write }, index) => write(given.get(isList ? String(index) : name)));
    return names.length > 0 ? Object.fromEntries(names.map((name, index) => [name, cells[index]])) : cells;
  };
}

/** `Map(String, Array(UInt8))` has the name Map and two parameters. */
function partsOf(type: string): { name: string; parameters: string[] } {
  const [, name = type, inner] = /^(\w+)\((.*)\)$/s.exec(type) ?? [];
  const parameters = inner === undefined ? [] : [''];
  let depth = 0;
  for (const [token] of inner?.matchAll(TOKEN) ?? []) {
    depth += token === '(' ? 1 : token === ')' ? -1 : 0;
    if (token === ',' && depth === 0) parameters.push('');
    else parameters[parameters.length - 1] += token;
  }
  return { name, parameters: parameters.map((parameter) => parameter.trim()) };
}
