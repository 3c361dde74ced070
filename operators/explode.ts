import { z } from 'zod';
import { RejectedError } from '../base/errors.js';
import { excerptOf, isObject } from '../base/json.js';
import { defineOperator } from '../engine/component.js';
import { fieldName, fieldReader, sameLetters } from '../engine/fields.js';
import { eitherOf, fieldsIn, shapeOfField, typesIn, withAdded, type Incoming } from '../engine/known-fields.js';
import type { KnownFields } from '../engine/known-fields.js';
import { transform } from '../engine/transform.js';
import { checkFields, definitionOf, eventKinds, keyOf, toBareJson } from '../events/index.js';
import type { EventType, Row, WeirEvent } from '../events/index.js';
import { withField } from '../events/set-field.js';

/** With these, a row would pass for the event that it was made of. */
const ENVELOPE = ['v', 'type'];

export const explode = defineOperator({
  name: 'explode',
  summary: "Gives a row for each item of a list, with the event's other fields.",
  delivery: 'Passes the rows on at once. An event whose list is empty or missing is counted as a drop.',
  takes: eventKinds,
  gives: ['row'],
  options: {
    field: z.string().min(1).describe('The field that holds the list'),
    as: fieldName.optional().describe("The field for the item. Default: the list's own"),
    position: fieldName.optional().describe("A field for the item's place in the list, from 0"),
  },
  example: { field: 'files', as: 'file' },
  check({ field }, incoming) {
    const { type = 'array' } = shapeOfField(field, incoming) ?? {};
    if (typeof type === 'string' && type !== 'array')
      return [{ path: ['field'], message: `"${field}" is of type ${type}, and not a list` }];
    return checkFields([field], incoming, () => ['field']);
  },
  fieldsWith({ field, as = field, position }, _, incoming) {
    const { items } = shapeOfField(field, incoming) ?? {};
    const others = eitherOf(typesIn(incoming).map((type) => otherShapes(incoming, type, field)));
    return withAdded(others, {
      [as]: isObject(items) ? items : {},
      ...(position && { [position]: { type: 'integer' } }),
    });
  },
  reads: ({ field }) => [field],
  create({ field, as = field, position }) {
    const listOf = fieldReader(field);
    return transform((event: WeirEvent): Row[] => {
      const list = listOf(event) ?? [];
      if (!Array.isArray(list)) throw new RejectedError(`${field}: expected a list, not ${excerptOf(list)}`);
      const [others, key] = [otherFields(event, field), keyOf(event)];
      return list.map((item: unknown, index) => {
        const fields = withField(others, as, item);
        return {
          type: 'row',
          time: event.time,
          key,
          fields: position ? withField(fields, position, index, true) : fields,
        };
      });
    }, 'empty list');
  },
});

/** Without the list, which each row would repeat. The JSON form leaves out addresses. */
function otherFields(event: WeirEvent, list: string): Record<string, unknown> {
  const others = Object.fromEntries(
    Object.entries(toBareJson(event)).filter(
      ([name, value]) => value !== undefined && !isLeftOut(event.type, name, list),
    ),
  );
  const isNested = list.includes('.') && isObject(others[list.slice(0, list.indexOf('.'))]);
  return isNested ? withField(others, list, undefined, true) : others;
}

function isLeftOut(type: EventType, name: string, list: string): boolean {
  return type === 'row' ? name === list : ENVELOPE.includes(name) || sameLetters(name, list);
}

function otherShapes(incoming: Incoming, type: EventType, list: string): KnownFields {
  const { shapes, isOpen } = fieldsIn(incoming, type);
  const { computed = {}, addresses = [] } = definitionOf(type) ?? {};
  const isKept = (name: string): boolean =>
    !(name in computed || addresses.includes(name) || isLeftOut(type, name, list));
  return { shapes: new Map([...shapes].filter(([name]) => isKept(name))), isOpen };
}
