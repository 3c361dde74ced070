import { z } from 'zod';
import { flatItemsOf, isNothing, itemsOf, type Entry, type Scalar, type Value } from './document.js';
import { INPUT_FILE_FORMAT } from '../../base/input-file.js';
import { matchName, unknownName } from '../../base/names.js';
import type { Place, Problems } from './problems.js';

type Shape = z.core.JSONSchema.JSONSchema;
type Path = readonly PropertyKey[];

const shapes = new WeakMap<z.ZodType, Shape>();
/** The plain values that each set of options was parsed from, so that another thread can parse them again. */
export const givenOptions = new WeakMap<object, unknown>();

/** A map's entries by their proper names. Unknown and repeated keys are reported. */
export function entriesOf<Name extends string>(
  value: Value,
  what: string,
  names: readonly Name[],
  problems: Problems,
): Partial<Record<Name, Entry>> {
  const found: Partial<Record<Name, Entry>> = {};
  for (const entry of mapEntries(value, `${what}s as "name: value"`, problems)) {
    const name = matchName(entry.key, names);
    if (name === undefined) problems.add(entry.at, unknownName(what, entry.key, names));
    else if (found[name]) problems.add(entry.at, `"${name}" is given twice`);
    else found[name] = entry;
  }
  return found;
}

export function mapEntries(value: Value | undefined, expected: string, problems: Problems): Entry[] {
  if (value?.kind === 'map') return value.entries;
  if (value && !isNothing(value)) problems.add(value.at, `expected ${expected}`);
  return [];
}

/**
 * Reads YAML by a zod schema. `--set` and the environment give only text, so the schema decides what text means: a
 * number, a truth value or a comma-separated list. That way plug-ins need no parsing of their own.
 */
export class ValueReader {
  readonly inputFiles: { path: string; at: Place }[] = [];
  /** The parameters that went into a `writeOnly` option. */
  readonly secretParams: string[] = [];
  private readonly seen = new Map<string, Value>();

  constructor(
    private readonly owner: string,
    private readonly root: Value,
    private readonly problems: Problems,
  ) {}

  read<Result>(schema: z.ZodType<Result>): Result | undefined {
    const before = this.problems.count;
    const shape = shapes.get(schema) ?? z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
    shapes.set(schema, shape);
    const plain = this.convert(this.root, shape, []) ?? (shape.type === 'object' ? {} : undefined);
    const hasMistakes = this.problems.count > before;
    const result = schema.safeParse(plain, { reportInput: true });
    for (const { path, message, input, code } of (result.error?.issues ?? []).flatMap(withinUnion)) {
      const isMissing = input === undefined && code !== 'custom';
      // A missing option is most likely the misspelt one that was just reported.
      if (!isMissing || !hasMistakes) this.report(path, isMissing ? 'needs a value' : plainly(message));
    }
    if (typeof result.data === 'object' && result.data) givenOptions.set(result.data, plain);
    return result.data;
  }

  report(path: Path, message: string): void {
    let value: Value | undefined;
    for (let length = path.length; !value && length >= 0; length--) value = this.seen.get(keyOf(path.slice(0, length)));
    value ??= this.root;
    if (value.kind === 'scalar' && value.isBroken) return;
    const parameter = value.kind === 'scalar' ? value.parameter : undefined;
    if (parameter && isNothing(value) && this.problems.allowsUnset) return;
    const advice = isNothing(value) ? `; pass --set ${parameter}=…` : ` (from the parameter "${parameter}")`;
    this.problems.add(value.at, `${[this.owner, ...path].join('.')}: ${message}${parameter ? advice : ''}`);
  }

  private convert(value: Value, general: Shape, path: Path): unknown {
    this.seen.set(keyOf(path), value);
    if (isNothing(value)) return undefined;
    if (general.writeOnly) this.secretParams.push(...parametersIn(value));
    const shape = branchFor(value, general);
    if (value.kind === 'list' || shape.type === 'array') {
      const { type } = asShape(shape.items);
      const listed = type && type !== 'array' ? flatItemsOf(value) : itemsOf(value);
      const items = value.kind === 'scalar' ? splitList(value) : listed;
      return items
        .filter((item) => !isNothing(item))
        .map((item, index) => this.convert(item, asShape(shape.items), [...path, index]));
    }
    if (value.kind === 'scalar') return this.convertScalar(value, shape, path);
    const { properties = {}, additionalProperties } = shape;
    const names = Object.keys(properties);
    const entries =
      additionalProperties === false
        ? (Object.entries(entriesOf(value, `${this.owner} option`, names, this.problems)) as [string, Entry][])
        : value.entries.map((entry): [string, Entry] => [matchName(entry.key, names) ?? entry.key, entry]);
    const converted = entries.map(([name, entry]): [string, unknown] => {
      const inner = names.includes(name) ? properties[name] : additionalProperties;
      return [name, this.convert(entry.value, asShape(inner), [...path, name])];
    });
    return Object.fromEntries(converted.filter(([, inner]) => inner !== undefined));
  }

  private convertScalar({ value, text, at }: Scalar, shape: Shape, path: Path): unknown {
    const choices = shape.enum?.filter((choice) => typeof choice === 'string');
    if (choices?.length) {
      const choice = matchName(text, choices);
      if (choice === undefined)
        this.problems.add(
          at,
          unknownName([this.owner, ...path].filter((part) => typeof part === 'string').join('.'), text, choices),
        );
      return choice ?? choices[0];
    }
    if (shape.format === INPUT_FILE_FORMAT) this.inputFiles.push({ path: text, at });
    if (shape.type === 'string') return text;
    if (text === '' && (shape.type !== undefined || shape.format !== undefined)) return undefined;
    if (shape.type === 'boolean') return TRUTHS.get(text.toLowerCase()) ?? value;
    const isNumber = shape.type === 'number' || shape.type === 'integer';
    // YAML has rounded a long id, and its text has not. Only what takes any value takes a `bigint`.
    if (!isNumber && typeof value === 'number' && /^-?\d+$/.test(text) && !Number.isSafeInteger(value)) {
      return Object.keys(shape).length === 0 ? BigInt(text) : text;
    }
    return isNumber && /^\s*[-+]?[\d.]+(e\d+)?\s*$/.test(text) ? Number(text) : value;
  }
}

const TRUTHS = new Map([
  ...['true', 'yes', 'on', '1'].map((word) => [word, true] as const),
  ...['false', 'no', 'off', '0'].map((word) => [word, false] as const),
]);

const keyOf = (path: Path): string => path.map(String).join('\0');

function parametersIn(value: Value): readonly string[] {
  if (value.kind === 'scalar') return value.madeOf ?? [];
  return (value.kind === 'list' ? value.items : value.entries.map((entry) => entry.value)).flatMap(parametersIn);
}

function asShape(shape: unknown): Shape {
  return typeof shape === 'object' && shape !== null && !Array.isArray(shape) ? (shape as Shape) : {};
}

/** Of a union, the branch for a list or a map. A scalar stays as YAML read it, unless no branch takes it so. */
function branchFor(value: Value, shape: Shape): Shape {
  const branches = shape.anyOf ?? shape.oneOf;
  if (!branches || shape.format !== undefined) return Array.isArray(shape.type) ? { format: shape.format } : shape;
  const type = value.kind === 'scalar' ? typeof value.value : value.kind === 'list' ? 'array' : 'object';
  const fitting = branches.filter((branch) =>
    [branch.type].flat().some((own) => (own === 'integer' ? 'number' : own) === type),
  );
  return fitting.length === 1 && fitting[0] ? fitting[0] : fitting.length === 0 ? (branches[0] ?? {}) : {};
}

function splitList(scalar: Scalar): Scalar[] {
  if (typeof scalar.value !== 'string') return [scalar];
  const parts = scalar.text.split(',').map((part) => part.trim());
  return parts.filter(Boolean).map((text) => ({ ...scalar, value: text, text }));
}

/** "Invalid input" says nothing. Where one branch of a union fits the value's type, its own complaints do. */
function withinUnion(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code !== 'invalid_union') return [issue];
  const fitting = issue.errors.filter((branch) =>
    branch.some(({ code, path }) => !['invalid_type', 'invalid_union'].includes(code) || path.length > 0),
  );
  if (fitting.length !== 1) return [issue];
  return fitting.flat().flatMap((inner) => withinUnion({ ...inner, path: [...issue.path, ...inner.path] }));
}

function plainly(message: string): string {
  return message.replace(/^(Invalid input|Too small|Too big): /, '').replace(/\bint\b/, 'a whole number');
}
