import { UsageError } from '../../base/errors.js';
import { isNothing, type Entry, type Scalar, type Value } from './document.js';
import { matchName, unknownName } from '../../base/names.js';
import type { Place, Problems } from './problems.js';

/** Values from `--set`, or from a command's arguments. */
export type Overrides = Record<string, string | number | boolean | readonly string[] | undefined>;

const REFERENCE = /\$(\$?)\{([^{}]*)\}/g;

/** Replaces `${name}`, `${env.NAME}` and `${env.NAME:-fallback}`. `$${…}` stays as `${…}`. */
export class Parameters {
  private readonly declared: Map<string, Value>;
  private readonly given = new Map<string, Value>();
  private readonly resolving = new Set<string>();

  constructor(
    declarations: readonly Entry[],
    overrides: Overrides,
    private readonly problems: Problems,
  ) {
    this.declared = new Map(declarations.map(({ key, value }) => [key, value]));
    const at = { line: 1, column: 1 };
    const scalar = (value: string | number | boolean): Scalar => ({ kind: 'scalar', at, value, text: String(value) });
    for (const [word, value] of Object.entries(overrides)) {
      if (value === undefined) continue;
      const name = matchName(word, this.names);
      if (!name) throw new UsageError(`${problems.file}: --set: ${unknownName('parameter', word, this.names)}`);
      this.given.set(name, typeof value === 'object' ? { kind: 'list', at, items: value.map(scalar) } : scalar(value));
    }
  }

  private get names(): string[] {
    return [...this.declared.keys()];
  }

  substitute(value: Value): Value {
    if (value.kind === 'list') return { ...value, items: value.items.map((item) => this.substitute(item)) };
    if (value.kind === 'map') {
      return { ...value, entries: value.entries.map((entry) => ({ ...entry, value: this.substitute(entry.value) })) };
    }
    if (typeof value.value !== 'string') return value;
    // A reference that stands alone keeps its type.
    const [, whole] = /^\$\{([^{}]*)\}$/.exec(value.text) ?? [];
    if (whole !== undefined) return this.lookUp(whole.trim(), value.at);
    let unset: Scalar | undefined;
    const text = value.text.replace(REFERENCE, (reference, escaped: string, name: string) => {
      if (escaped) return reference.slice(1);
      const part = this.lookUp(name.trim(), value.at);
      if (part.kind !== 'scalar')
        this.problems.add(value.at, `${reference} is a ${part.kind}, so it can't stand in text`);
      else if (isNothing(part)) unset = part;
      return part.kind === 'scalar' ? part.text : '';
    });
    return unset ?? { ...value, value: text, text };
  }

  private lookUp(reference: string, at: Place): Value {
    const [, variable, fallback] = /^env\.(\w+)(?::-(.*))?$/i.exec(reference) ?? [];
    if (variable !== undefined) {
      const text = fallback === undefined ? process.env[variable] : process.env[variable] || fallback;
      if (text === undefined) return this.refuse(at, `the environment variable ${variable} is not set`);
      return { kind: 'scalar', at, value: text || (fallback === undefined ? '' : null), text };
    }
    const name = matchName(reference, this.names);
    const declared = name === undefined ? undefined : this.declared.get(name);
    if (name === undefined || !declared) return this.refuse(at, unknownName('parameter', reference, this.names));
    if (this.resolving.has(name)) return this.refuse(at, `the parameter "${name}" refers to itself`);
    this.resolving.add(name);
    const value = this.given.get(name) ?? this.substitute(declared);
    this.resolving.delete(name);
    // Keeping the result means that parameters built from one another are each worked out once.
    this.given.set(name, value);
    return moved(value, at, name);
  }

  private refuse(at: Place, message: string): Value {
    this.problems.add(at, message);
    return { kind: 'scalar', at, value: null, text: '', isBroken: true };
  }
}

function moved(value: Value, at: Place, parameter: string): Value {
  if (value.kind === 'list') return { ...value, at, items: value.items.map((item) => moved(item, at, parameter)) };
  return value.kind === 'scalar' ? { ...value, at, parameter } : value;
}
