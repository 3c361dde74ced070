import type { ASTNode, ParseResult } from '@marcbachmann/cel-js';
import { Duration } from '@marcbachmann/cel-js/evaluator';
import { z } from 'zod';
import { RejectedError } from '../base/errors.js';
import { isNumeric } from '../base/numbers.js';
import { readMoment } from '../base/time.js';
import { definitionOf, type WeirEvent } from './event.js';
import { inPlainWords, isoOf, language, TIMESTAMP, timestampOf, TRANSLATED } from './expression/language.js';
import { Translation, variableOf } from './expression/translate.js';
import { celTypeOf, shapeOfCelType } from './expression/types.js';
import { fieldReader, isTimeField } from './fields.js';
import {
  declaresField,
  shapeOfField,
  TIME_SHAPE,
  unknownField,
  wrongValue,
  type FieldShape,
  type Incoming,
} from './known-fields.js';

const MAX_LENGTH = 20_000;
const runner = language.clone(TRANSLATED);

/** A CEL expression over an event's fields. */
export class Expression {
  /** The fields that it reads, as it spells them. */
  readonly fields: readonly string[];
  /** Those that it doesn't ask for with `has`. */
  readonly neededFields: readonly string[];
  private readonly root: ASTNode;
  private readonly program: ParseResult;
  private readonly inputs: { variable: string; read: (event: WeirEvent) => unknown }[];
  private readonly values: Record<string, unknown> = {};

  /** Throws if `source` is not well formed, or no types could make sense of it. */
  constructor(readonly source: string) {
    this.root = language.parse(source).ast;
    const typed = new Translation(this.root, 'check');
    const { error } = runner.check(typed.text);
    if (error) throw error;
    const { text, fields, optional } = new Translation(this.root, 'run');
    this.fields = fields;
    this.neededFields = fields.filter((field) => ![...optional].some((name) => `${field}.`.startsWith(`${name}.`)));
    this.program = runner.parse(text);
    this.inputs = fields.map((field, index) => ({
      variable: variableOf(index),
      read: isTimeField(field) ? timeReader(field, takesAsNumber(typed, field)) : fieldReader(field),
    }));
  }

  /** Its value as JSON would hold it. That is null where it needs a field that the event lacks. */
  evaluate(event: WeirEvent): unknown {
    for (const { variable, read } of this.inputs) this.values[variable] = read(event) ?? null;
    try {
      return asJson(this.program(this.values));
    } catch (error) {
      if (isAboutNull(error)) return null;
      throw new RejectedError(`${this.source}: ${inPlainWords(error)}`);
    }
  }

  /** Its mistakes for these events, and what it gives. */
  check(incoming: Incoming): { problems: string[]; shape: FieldShape } {
    const { text, fields, comparisons } = new Translation(this.root, 'check', (path) => declaresField(path, incoming));
    const shapeOf = (field: string): FieldShape | undefined =>
      shapeOfField(field, incoming) ?? (isTimeField(field) ? TIME_SHAPE : undefined);
    const advice = this.root.op === 'id' ? `. For the text itself, write '"${this.root.args}"'` : '';
    const problems = [
      ...fields.flatMap((field) =>
        shapeOf(field) ? [] : unknownField(field, incoming).replace(/\?$/, advice ? '' : '?') + advice,
      ),
      ...comparisons.flatMap(({ field, value }) => wrongValue(field, shapeOf(field) ?? {}, value) ?? []),
    ];
    const checker = language.clone(TRANSLATED);
    for (const [index, field] of fields.entries()) {
      const isTime = isTimeField(field) && shapeOf(field)?.format === TIME_SHAPE.format;
      checker.registerVariable(
        variableOf(index),
        isTime ? TIMESTAMP : celTypeOf(shapeOf(field), `Record${index}`, checker),
      );
    }
    const { type = 'dyn', error } = checker.check(text);
    if (error) problems.push(inPlainWords(error));
    // A copy of a field keeps all that is known of it, such as its set of values.
    return { problems, shape: (this.root.op === 'id' ? shapeOf(this.root.args) : undefined) ?? shapeOfCelType(type) };
  }
}

/** For an option. */
export const expression = z
  .string()
  .max(MAX_LENGTH)
  .meta({ format: 'expression' })
  .transform((source, context) => {
    try {
      return new Expression(source);
    } catch (error) {
      context.addIssue(explainSyntax(source, error));
      return z.NEVER;
    }
  });

/** What people bring from SQL and other languages, by what stands at or just before the mistake. */
const HABITS: [RegExp, string][] = [
  [/^=(?!=)/, 'compare with =='],
  [/^(and|or|not)\b/i, 'write &&, || and !'],
  [/^\d+[kmgt]i?b\b/i, 'write a size in bytes, such as 1e9'],
  [/^[“”‘’]/, 'use straight quotes'],
  [/[([][^)\]]*$/, 'a bracket is not closed; within { }, put an expression that has a comma in quotes'],
];

function explainSyntax(source: string, error: unknown): string {
  const { name, range } = error as Error & { range?: { start: number } };
  if (name !== 'ParseError' || !range) return inPlainWords(error);
  const start = source.slice(0, range.start).search(/\w*$/);
  const rest = source.slice(start);
  const habit = HABITS.find(
    ([pattern]) => pattern.test(rest) || pattern.test(source.slice(range.start)) || pattern.test(source),
  );
  const where = rest.trim() === '' ? 'at its end' : `at "${rest.slice(0, 20)}"`;
  return `can't read the expression ${where}: ${habit?.[1] ?? inPlainWords(error)}`;
}

/** A Unix time stays a number in `time / 1000`, and is a time in `time.getHours()`. */
function takesAsNumber({ text, fields }: Translation, field: string): boolean {
  return language
    .clone(TRANSLATED)
    .registerVariable(variableOf(fields.indexOf(field)), 'double')
    .check(text).valid;
}

/** A row's own `time` may be text or a number, and a row without one still has the time of its event. */
function timeReader(field: string, keepsNumber: boolean): (event: WeirEvent) => unknown {
  const read = fieldReader(field);
  return (event) => {
    const own = definitionOf(event.type)?.freeFields && read(event);
    if (own === undefined || own === null) return timestampOf(event.time);
    const time = isNumeric(own) && keepsNumber ? undefined : readMoment(own);
    return time === undefined ? own : timestampOf(time);
  };
}

/** CEL has no operator or function for null, and says so by naming the types that it was given. */
function isAboutNull(error: unknown): boolean {
  const { code = '', summary = '' } = error as { code?: string; summary?: string };
  return /overload|^invalid_(logical|condition|comprehension)/.test(code) && /\bnull\b/.test(summary);
}

function asJson(value: unknown): unknown {
  if (typeof value === 'number') return Number.isFinite(value) ? value : null;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(asJson);
  if (value instanceof Date) return isoOf(value);
  if (value instanceof Duration) return Number(value.seconds) + value.nanos / 1e9;
  if (value instanceof Uint8Array) throw new TypeError('a field can hold bytes only as text; add .hex() or .base64()');
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, asJson(item)]));
}
