import { z } from 'zod';
import { RejectedError } from '../base/errors.js';
import { excerptOf } from '../base/json.js';
import { defineOperator, type OptionProblem } from '../engine/component.js';
import { expression, type Expression } from '../engine/expression.js';
import type { Incoming } from '../engine/known-fields.js';
import type { Change } from '../engine/pure.js';
import { transform } from '../engine/transform.js';
import type { WeirEvent } from '../events/index.js';
import { checkConditions, compileConditions, conditions, neededFields } from './filter/conditions.js';

const FILTERED = 'filtered';

const options = {
  where: expression.optional().describe('An expression that must be true'),
  keep: z
    .array(conditions)
    .default([])
    .describe('Sets of conditions. If there are any, an event must meet all of one set'),
  drop: z.array(conditions).default([]).describe('Sets of conditions. An event that meets all of one set is dropped'),
};
type Options = z.output<z.ZodObject<typeof options>>;

export const filterEvents = defineOperator({
  name: 'filter',
  summary:
    'Keeps or drops events by an expression, or by conditions on their fields: a value, a list of values, or min, max, contains, matches, exists.',
  delivery: 'Drops what does not pass, and counts it. An event on which the expression fails goes to the dead letters.',
  options,
  example: { where: 'size > 1e6', drop: [{ files: { matches: '\\.exe$' } }] },
  check(options, incoming) {
    const { where, keep, drop } = options;
    if (!where && keep.length + drop.length === 0) return [{ path: [], message: 'needs "where", "keep" or "drop"' }];
    const sets = (['keep', 'drop'] as const).flatMap((list) =>
      options[list].flatMap((set, index) => checkConditions(set, incoming, [list, index])),
    );
    return [...(where ? checkWhere(where, incoming) : []), ...sets];
  },
  reads: ({ where, keep, drop }) => [...(where?.neededFields ?? []), ...[...keep, ...drop].flatMap(neededFields)],
  condition,
  pure: { module: import.meta.url, work: change, dropsAs: FILTERED },
  create: (options) => transform(change(options), FILTERED),
});

function change(options: Options): Change {
  const passes = condition(options);
  return (event) => (passes(event) ? event : undefined);
}

function condition({ where, ...sets }: Options): (event: WeirEvent) => boolean {
  const keep = sets.keep.flatMap((set) => compileConditions(set) ?? []);
  const drop = sets.drop.flatMap((set) => compileConditions(set) ?? []);
  return (event) =>
    (keep.length === 0 || keep.some((meets) => meets(event))) &&
    (drop.length === 0 || !drop.some((meets) => meets(event))) &&
    (!where || isTrue(where, event));
}

function isTrue(where: Expression, event: WeirEvent): boolean {
  const value = where.evaluate(event);
  if (typeof value === 'boolean' || value === null) return value === true;
  throw new RejectedError(`${where.source}: expected true or false, not ${excerptOf(value)}`);
}

function checkWhere(where: Expression, incoming: Incoming): OptionProblem[] {
  const { problems, shape } = where.check(incoming);
  if (shape.type && shape.type !== 'boolean') problems.push('it must be true or false; compare it with something');
  return problems.map((message) => ({ path: ['where'], message }));
}
