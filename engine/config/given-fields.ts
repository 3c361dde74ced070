import { z } from 'zod';
import type { Definition } from '../component.js';
import { definitionOf, type EventKind } from '../event.js';
import { eitherOf, fieldsIn, incomingOf, shapesOf, withAdded } from '../known-fields.js';
import type { FieldShape, Incoming, KnownFields } from '../known-fields.js';
import { isFromPlugin } from './plugins.js';

/** The fields of the `kinds` that a step gives. An event keeps those that it came with, unless its type changes. */
export function givenFields(
  definition: Definition,
  options: object,
  kinds: readonly EventKind[],
  incoming: Incoming,
): Incoming {
  const adds = typeof definition.adds === 'function' ? definition.adds(options) : definition.adds;
  return incomingOf(kinds, (type) => {
    const fields = fieldsIn(incoming, type);
    if (definition.fieldsWith) return definition.fieldsWith(options, fields, incoming, type);
    const isRow = definitionOf(type)?.freeFields !== undefined;
    // Rows that it makes itself have only what it declares.
    const before = isRow && !incoming.includes(type) ? { shapes: new Map(), isOpen: false } : fields;
    if (adds) return withAdded(before, shapesOf(z.object(adds)));
    return isFromPlugin(definition) ? afterUnknownWork(fields, isRow) : fields;
  });
}

/** An operator that declares nothing may have given a field another value, and a row any field. */
function afterUnknownWork({ shapes, isOpen }: KnownFields, isRow: boolean): KnownFields {
  if (isRow) return { shapes: new Map(), isOpen: true };
  return { shapes: new Map([...shapes].map(([name, shape]) => [name, { ...shape, enum: undefined }])), isOpen };
}

/** After a stream's `only`. */
export function narrowed(incoming: Incoming, kinds: readonly EventKind[]): Incoming {
  return incomingOf(kinds, (type) => fieldsIn(incoming, type));
}

/** After a stream's `fields`, which for rows are then all that there are. */
export function withDeclared(incoming: Incoming, names: readonly string[]): Incoming {
  return incomingOf(incoming, (type) => {
    const declared = names.map((name): [string, FieldShape] => [name, {}]);
    return { shapes: new Map([...declared, ...fieldsIn(incoming, type).shapes]), isOpen: false };
  });
}

/** What a stream gets from several. */
export function merged(inputs: readonly Incoming[]): Incoming {
  const kinds = [...new Set(inputs.flatMap((input) => [...input]))];
  return incomingOf(kinds, (type) => eitherOf([...new Set(inputs.flatMap(({ fields }) => fields?.get(type) ?? []))]));
}
