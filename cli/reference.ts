import { Document, visit } from 'yaml';
import type { z } from 'zod';
import type { Definition } from '../engine/component.js';
import { shapeOf } from '../engine/config/json-schema.js';
import { eventKinds, typeOfKind, type EventKind } from '../events/index.js';

type Shape = z.core.JSONSchema.JSONSchema;

/** An option in words, for `weir list` and the reference page. */
export interface OptionReference {
  name: string;
  type: string;
  /** As a pipeline would write it; "required", or empty where there is none. */
  default: string;
  description: string;
}

const TYPE_WORDS: Record<string, string> = { string: 'text', boolean: 'true or false', object: 'map' };
const UNITS = ['duration', 'size', 'rate', 'expression'];

/** The options inside a map follow it, as `map.option`. */
export function optionsOf({ schema }: Definition): OptionReference[] {
  const walk = ({ properties = {}, required = [] }: Shape, prefix: string): OptionReference[] =>
    Object.entries(properties as Record<string, Shape>).flatMap(([name, shape]) => {
      const preset = shape.default === undefined ? '' : inline(shape.default);
      const option = {
        name: prefix + name,
        type: typeOf(shape),
        default: required.includes(name) ? 'required' : preset,
        description: shape.description ?? '',
      };
      const nested = [shape, ...(shape.anyOf ?? []), shape.items as Shape | undefined].find((part) => part?.properties);
      return [option, ...(nested ? walk(nested, `${option.name}.`) : [])];
    });
  return walk(shapeOf(schema), '');
}

function typeOf(shape: Shape): string {
  const { type, format = '', minimum, maximum } = shape;
  const branches = shape.anyOf ?? shape.oneOf;
  if (UNITS.includes(format)) return format;
  if (shape.enum) return shape.enum.join(' | ');
  if (shape.const !== undefined) return String(shape.const);
  if (branches) return [...new Set(branches.map(typeOf))].join(' or ');
  if (type === 'array') return `list of ${typeOf((shape.items ?? {}) as Shape)}`;
  if (type === 'integer' || type === 'number') {
    const [least, most] = [minimum, maximum].map((end) => (Math.abs(end ?? Infinity) < 2 ** 52 ? end : undefined));
    if (least === undefined) return most === undefined ? type : `${type}, up to ${most}`;
    return most === undefined ? `${type}, from ${least}` : `${type}, ${least} to ${most}`;
  }
  return [type ?? 'any value']
    .flat()
    .map((name) => TYPE_WORDS[name] ?? name)
    .join(' or ');
}

function inline(value: unknown): string {
  return new Document(value, { flow: true }).toString({ lineWidth: 0, flowCollectionPadding: false }).trim();
}

/** The example as it stands in a stream. */
export function exampleOf({ name, role, example = {} }: Definition): string {
  const step = Object.keys(example).length > 0 ? { [name]: example } : name;
  const document = new Document(role === 'source' ? { source: step } : { [`${role}s`]: [step] });
  visit(document, {
    Seq(_, list, path) {
      list.flow = path.length > 3 && list.items.every((item) => !Object.hasOwn(item as object, 'items'));
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false }).trimEnd();
}

/** One sentence on the events that go in and come out. */
export function eventsOf({ role, takes, gives }: Definition): string {
  const list = (kinds: readonly EventKind[]): string =>
    eventKinds().every((kind) => kinds.includes(kind) || kinds.includes(typeOfKind(kind)))
      ? 'any event'
      : kinds.join(', ').replaceAll('-', ' ');
  if (role === 'source') return `Gives ${list(gives ?? [])}.`;
  const input = `Takes ${list(takes ?? eventKinds())}`;
  return role === 'sink' ? `${input}.` : `${input}; gives ${gives ? list(gives) : 'the same'}.`;
}
