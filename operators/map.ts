import { z } from 'zod';
import { defineOperator, type OptionProblem } from '../engine/component.js';
import { expression } from '../engine/expression.js';
import { fieldName } from '../engine/fields.js';
import { checkAddresses, fieldsIn, incomingOf, type Incoming } from '../engine/known-fields.js';
import type { Change } from '../engine/pure.js';
import { transform } from '../engine/transform.js';
import { checkFields, eventKinds, typeOfKind, type EventKind } from '../events/index.js';
import { checkSetting, fieldSetter, kindAfterSetting, withShape } from '../events/set-field.js';
import { fieldRemover, fieldsAfterRemoval, needsAny } from './map/removal.js';

const options = {
  set: z
    .record(fieldName, expression)
    .default({})
    .describe('An expression for each field to add or replace. They are set in order, so each can use those before it'),
  remove: z
    .array(z.string().min(1))
    .default([])
    .describe('Fields to take away after that. An event that loses one which its type needs becomes a row'),
  keep_addresses: z
    .boolean()
    .default(false)
    .describe("Allow expressions on a sighting's address and port. Sinks write the results as they are"),
};
type Options = z.output<z.ZodObject<typeof options>>;

export const mapFields = defineOperator({
  name: 'map',
  summary: 'Sets fields to the values of expressions, and removes fields.',
  delivery: 'Loses nothing. An event on which an expression fails goes to the dead letters.',
  takes: eventKinds,
  gives: eventKinds,
  options,
  example: { set: { megabytes: 'round(size / 1e6, 1)' }, remove: ['comment'] },
  check: (options, incoming) => follow(options, incoming).problems,
  givesWith: (options, incoming) => follow(options, incoming).outgoing,
  fieldsWith: (options, _, incoming, type) => fieldsIn(follow(options, incoming).outgoing, type),
  reads: fieldsRead,
  pure: { module: import.meta.url, work: change },
  create: (options) => transform(change(options)),
});

function change({ set, remove, keep_addresses }: Options): Change {
  const settings = Object.entries(set).map(([name, value]) => ({ value, setField: fieldSetter(name) }));
  const removeFields = fieldRemover(remove, keep_addresses);
  return (event) => {
    const given = event;
    for (const { value, setField } of settings) event = setField(event, value.evaluate(event), event !== given);
    return remove.length > 0 ? removeFields(event) : event;
  };
}

/** Those that an event must bring: not those that an earlier setting gives it. */
function fieldsRead({ set, remove }: Options): string[] {
  const names = Object.keys(set);
  const overlap = (a: string, b: string): boolean => `${a}.`.startsWith(`${b}.`) || `${b}.`.startsWith(`${a}.`);
  const steps = [...Object.values(set).map(({ neededFields }) => neededFields), remove];
  return steps.flatMap((fields, index) =>
    fields.filter((field) => !names.slice(0, index).some((name) => overlap(name, field))),
  );
}

/** Goes through the settings and removals as an event would. */
function follow(options: Options, incoming: Incoming): { outgoing: Incoming; problems: OptionProblem[] } {
  const { set, remove, keep_addresses } = options;
  const problems: OptionProblem[] = [];
  if (Object.keys(set).length + remove.length === 0) problems.push({ path: [], message: 'needs "set" or "remove"' });
  let current = incoming;
  for (const [name, value] of Object.entries(set)) {
    const path = ['set', name];
    const { problems: messages, shape } = value.check(current);
    problems.push(
      ...[...messages, ...checkSetting(name, shape, current)].map((message) => ({ path, message })),
      ...checkAddresses('map', keep_addresses ? [] : value.fields, current, () => path),
    );
    const before = current;
    const kinds = before.map((kind) => kindAfterSetting(kind, name));
    current = incomingOf(kinds, (type) => withShape(fieldsIn(before, type), type, name, shape));
  }
  problems.push(...checkFields(remove, current, (_, index) => ['remove', index]));
  const kinds = current.map((kind): EventKind => (needsAny(typeOfKind(kind), remove) ? 'row' : kind));
  const outgoing = incomingOf(kinds, (type) => fieldsAfterRemoval(current, type, remove, keep_addresses));
  return { outgoing, problems };
}
