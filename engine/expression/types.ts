import type { Environment } from '@marcbachmann/cel-js';
import { TIME_SHAPE, type FieldShape } from '../known-fields.js';
import { TIMESTAMP } from './language.js';

const CEL_TYPES: Record<string, string> = { string: 'string', integer: 'double', number: 'double', boolean: 'bool' };

/** The CEL type for a field. An object with fixed members is registered in `environment`, under `name`. */
export function celTypeOf(shape: FieldShape | undefined, name: string, environment: Environment): string {
  const { type, items, properties, additionalProperties } = shape ?? {};
  const inner = (part: unknown, suffix: string): string =>
    celTypeOf(typeof part === 'object' ? (part as FieldShape) : undefined, `${name}_${suffix}`, environment);
  if (type === 'array') return `list<${inner(items, 'item')}>`;
  if (type !== 'object') return CEL_TYPES[String(type)] ?? 'dyn';
  if (!properties || additionalProperties !== false) return 'map<string, dyn>';
  const members = Object.entries(properties).map(([member, part], index) => [member, inner(part, String(index))]);
  environment.registerType(name, { fields: Object.fromEntries(members) as Record<string, string> });
  return name;
}

/** What a field holds once it is set to a value of this CEL type. */
export function shapeOfCelType(type: string): FieldShape {
  if (type === TIMESTAMP) return TIME_SHAPE;
  if (type === 'double' || type === 'google.protobuf.Duration') return { type: 'number' };
  if (type === 'string') return { type: 'string' };
  if (type === 'bool') return { type: 'boolean' };
  if (type.startsWith('list')) return { type: 'array', items: shapeOfCelType(type.slice('list<'.length, -1)) };
  return type.startsWith('map') ? { type: 'object' } : {};
}
