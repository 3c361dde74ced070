import { z } from 'zod';
import type { Definition } from '../component.js';
import { eventTypes } from '../event.js';
import type { Role } from '../stage.js';
import { ANCHOR_KEY } from './document.js';
import { pipelineSettings } from './load.js';

type Shape = z.core.JSONSchema.JSONSchema;

/** A value that is known only when the pipeline runs, or is left unset. */
const LATER: Shape = { $ref: '#/definitions/later' };
const ROLES: readonly Role[] = ['source', 'operator', 'sink'];

export function shapeOf(schema: z.ZodType): Shape {
  const shape = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any', target: 'draft-7' });
  delete shape.$schema;
  return shape;
}

/** The JSON Schema of a pipeline file, for editors. `weir check` knows more: kinds of event, fields and parameters. */
export function pipelineSchema(definitions: readonly Definition[]): Shape {
  const ofRole = (role: Role): Definition[] => definitions.filter((definition) => definition.role === role);
  const settings = Object.entries(pipelineSettings).map(
    ([name, schema]) => [name, asWritten(shapeOf(schema))] as const,
  );
  const stream: Shape = {
    type: 'object',
    additionalProperties: false,
    properties: {
      enabled: asWritten({
        type: 'boolean',
        description: 'false leaves out this stream, and those that only it feeds',
      }),
      from: asWritten({ type: 'array', items: { type: 'string' }, description: 'The streams that feed this one' }),
      only: asWritten({
        type: 'array',
        items: { anyOf: [{ enum: eventTypes() }, { type: 'string' }] },
        description: 'The types of event to keep',
      }),
      otherwise: asWritten({ type: 'boolean', description: "Take only what the sibling streams' conditions leave" }),
      fields: asWritten({
        type: 'array',
        items: { type: 'string' },
        description: "The fields that the source's events have besides those of their type",
      }),
      ...stepKeys((role) => ({ $ref: `#/definitions/${role}` })),
    },
  };
  const withKnownNames = { properties: stepKeys((role) => knownNames(ofRole(role))) };
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'Weir pipeline',
    type: 'object',
    required: ['streams'],
    patternProperties: { [ANCHOR_KEY.source]: { description: 'Holds anchors for use elsewhere in the file' } },
    additionalProperties: false,
    properties: {
      ...Object.fromEntries(settings),
      params: { type: ['object', 'null'], description: 'Defaults for ${name}, which --set name=value replaces' },
      plugins: asWritten({ type: 'array', items: { type: 'string' }, description: 'Modules that add components' }),
      streams: { type: 'object', description: 'Streams by name', additionalProperties: stream },
    },
    // A plug-in may add any name.
    if: { required: ['plugins'] },
    else: { properties: { streams: { additionalProperties: withKnownNames } } },
    definitions: {
      later: { type: ['string', 'null'], pattern: '\\$\\{[^{}]+\\}' },
      ...Object.fromEntries(ROLES.map((role) => [role, step(ofRole(role))])),
    },
  };
}

function stepKeys(one: (role: Role) => Shape): Record<string, Shape> {
  // An inner list is the alias of steps that several streams share.
  const items = (role: Role): Shape => ({ anyOf: [one(role), { type: 'array' }] });
  const list = (role: Role): Shape => ({ anyOf: [{ type: 'array', items: items(role) }, one(role), LATER] });
  return { source: one('source'), operators: list('operator'), sinks: list('sink') };
}

function step(definitions: readonly Definition[]): Shape {
  const options = definitions.map(
    ({ name, summary, schema }) => [name, asWritten({ ...shapeOf(schema), description: summary })] as const,
  );
  return {
    anyOf: [
      { type: 'string', examples: definitions.map(({ name }) => name) },
      { type: 'object', minProperties: 1, maxProperties: 1, properties: Object.fromEntries(options) },
    ],
  };
}

function knownNames(definitions: readonly Definition[]): Shape {
  const names = { enum: definitions.map(({ name }) => name) };
  return { anyOf: [names, { type: 'object', propertyNames: names }, LATER] };
}

/** Widens a shape to what a pipeline may write: a parameter anywhere, and one value in place of a list. */
function asWritten({ description, default: preset, ...shape }: Shape): Shape {
  const inner = (part: unknown): Shape => asWritten(typeof part === 'object' && part ? (part as Shape) : {});
  const forms: Shape[] = [shape];
  const branches = shape.anyOf ?? shape.oneOf;
  // Editors would check these formats by their own meaning: their "duration" is ISO 8601's.
  delete shape.format;
  if (branches) forms.splice(0, 1, ...branches.map(inner));
  if (shape.properties) {
    shape.properties = Object.fromEntries(Object.entries(shape.properties).map(([name, part]) => [name, inner(part)]));
  }
  if (typeof shape.additionalProperties === 'object') shape.additionalProperties = inner(shape.additionalProperties);
  if (shape.type === 'array' && !Array.isArray(shape.items)) {
    const isText = typeof shape.items === 'object' && shape.items.type === 'string' && !shape.items.enum;
    shape.items = inner(shape.items);
    forms.push(
      isText ? { type: 'string' } : shape.items,
      ...(isText ? [] : [{ type: 'string', pattern: ',' } as const]),
    );
  }
  if (shape.type === 'string' && !shape.enum) forms.push({ type: 'number' });
  return { description, default: preset, anyOf: [...forms, LATER] };
}
