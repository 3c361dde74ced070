import { UsageError } from '../../base/errors.js';
import { isNothing, type Entry, type Scalar, type Value } from './document.js';
import { matchName, unknownName } from '../../base/names.js';
import type { Place, Problems } from './problems.js';
import { splitReferences } from './references.js';
import { Unfolding } from './unfolding.js';

/** Values from `--set`, or from a command's arguments. */
export type Overrides = Record<string, string | number | boolean | readonly string[] | undefined>;

const MAX_PARAMETERS = 1000;
/** A name, and what stands for it while it has no value: `:-fallback`, or `:?message` to refuse. */
const REFERENCE = /^(.*?)(?::([-?])(.*))?$/s;

/** Replaces `${name}`, `${env.NAME}` and either with `:-fallback` or `:?message`. `$${…}` stays as `${…}`. */
export class Parameters {
  private readonly declared: Map<string, Value>;
  private readonly given = new Map<string, Value>();
  private readonly resolving = new Set<string>();
  private readonly overridden: ReadonlySet<string>;
  private readonly names: string[];
  private readonly unfolding: Unfolding;

  constructor(
    declarations: readonly Entry[],
    overrides: Overrides,
    private readonly problems: Problems,
  ) {
    this.declared = new Map(declarations.map(({ key, value }) => [key, value]));
    this.names = [...this.declared.keys()];
    this.unfolding = new Unfolding(problems);
    const surplus = declarations[MAX_PARAMETERS];
    if (surplus) problems.stop(surplus.at, `more than ${MAX_PARAMETERS} parameters`);
    const at = { line: 1, column: 1 };
    const scalar = (value: string | number | boolean): Scalar => ({ kind: 'scalar', at, value, text: String(value) });
    for (const [word, value] of Object.entries(overrides)) {
      if (value === undefined) continue;
      const name = matchName(word, this.names);
      if (!name) throw new UsageError(`${problems.file}: --set: ${unknownName('parameter', word, this.names)}`);
      this.given.set(name, typeof value === 'object' ? { kind: 'list', at, items: value.map(scalar) } : scalar(value));
    }
    this.overridden = new Set(this.given.keys());
  }

  substitute(value: Value, depth = 0): Value {
    const inner = (item: Value): Value => this.substitute(item, depth + 1);
    if (value.kind === 'list') return { ...value, items: value.items.map(inner) };
    if (value.kind === 'map') {
      return { ...value, entries: value.entries.map((entry) => ({ ...entry, value: inner(entry.value) })) };
    }
    if (typeof value.value !== 'string') return value;
    const parts = splitReferences(value.text);
    const [first] = parts;
    // A reference that stands alone keeps its type.
    if (parts.length === 1 && typeof first === 'object' && !first.isEscaped) {
      return this.lookUp(first.reference, value.at, depth + 1);
    }
    let unset: Scalar | undefined;
    const madeOf = new Set<string>();
    const texts = parts.map((part) => {
      if (typeof part === 'string') {
        if (/\$\{\s*env\./i.test(part)) unset = this.refuse(value.at, 'a "${" has no "}" to close it');
        return part;
      }
      if (part.isEscaped) return `\${${part.reference}}`;
      const found = this.lookUp(part.reference, value.at, depth + 1);
      if (found.kind !== 'scalar') {
        this.problems.add(value.at, `\${${part.reference}} is a ${found.kind}, so it can't stand in text`);
      } else if (isNothing(found)) unset = found;
      else for (const name of found.madeOf ?? []) madeOf.add(name);
      return found.kind === 'scalar' ? found.text : '';
    });
    const text = texts.join('');
    return unset ?? { ...value, value: text, text, madeOf: [...madeOf] };
  }

  private lookUp(reference: string, at: Place, depth: number): Value {
    this.unfolding.count(at, depth, reference);
    const [, name = '', sign, rest = ''] = REFERENCE.exec(reference.trim()) ?? [];
    const [, variable] = /^env\.(\w+)$/i.exec(name) ?? [];
    const value = variable === undefined ? this.parameter(name, at, depth) : fromEnvironment(variable, at);
    const isEmpty = !value || (value.kind === 'scalar' && value.text === '' && !value.isBroken);
    if (!isEmpty || (value && !sign)) return value;
    if (sign === '-') return this.substitute({ kind: 'scalar', at, value: rest || null, text: rest }, depth);
    const what = variable === undefined ? `the parameter "${name}"` : `the environment variable ${variable}`;
    return this.problems.allowsUnset ? broken(at) : this.refuse(at, `${what} is not set${rest && `: ${rest}`}`);
  }

  private parameter(word: string, at: Place, depth: number): Value {
    const name = this.declared.has(word) ? word : matchName(word, this.names);
    const declared = name === undefined ? undefined : this.declared.get(name);
    if (name === undefined || !declared) {
      const advice = /^[A-Z][A-Z\d_]*$/.test(word) ? `. An environment variable is written \${env.${word}}` : '';
      return this.refuse(at, unknownName('parameter', word, this.names) + advice);
    }
    if (this.resolving.has(name)) return this.refuse(at, `the parameter "${name}" refers to itself`);
    this.resolving.add(name);
    const value = this.given.get(name) ?? this.substitute(declared, depth);
    this.resolving.delete(name);
    // Keeping the result means that parameters built from one another are each worked out once.
    this.given.set(name, value);
    // What a command passes, such as 300,000 file names, is no part of the file's size.
    if (!this.overridden.has(name) || value.kind === 'scalar') this.count(value, at, depth);
    return moved(value, at, name);
  }

  private count(value: Value, at: Place, depth: number): void {
    this.unfolding.count(at, depth, value.kind === 'scalar' ? value.text : '');
    if (value.kind === 'list') for (const item of value.items) this.count(item, at, depth + 1);
    if (value.kind === 'map') for (const entry of value.entries) this.count(entry.value, at, depth + 1);
  }

  private refuse(at: Place, message: string): Scalar {
    this.problems.add(at, message);
    return broken(at);
  }
}

const broken = (at: Place): Scalar => ({ kind: 'scalar', at, value: null, text: '', isBroken: true });

function fromEnvironment(variable: string, at: Place): Scalar | undefined {
  const text = process.env[variable];
  return typeof text === 'string' ? { kind: 'scalar', at, value: text, text } : undefined;
}

function moved(value: Value, at: Place, parameter: string): Value {
  if (value.kind === 'list') return { ...value, at, items: value.items.map((item) => moved(item, at, parameter)) };
  return value.kind === 'scalar' ? { ...value, at, parameter, madeOf: [...(value.madeOf ?? []), parameter] } : value;
}
