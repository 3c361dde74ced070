import { filter as keepIf } from 'rxjs';
import { z } from 'zod';
import { defineOperator } from '../engine/component.js';
import { checkFields } from '../events/index.js';
import { compileConditions, conditions } from './filter/conditions.js';

export const filterEvents = defineOperator({
  name: 'filter',
  summary:
    'Keeps or drops events by conditions on their fields: a value, a list of values, or min, max, contains, matches, exists.',
  options: {
    keep: z
      .array(conditions)
      .default([])
      .describe('Sets of conditions. If there are any, an event must meet all of one set'),
    drop: z.array(conditions).default([]).describe('Sets of conditions. An event that meets all of one set is dropped'),
  },
  example: { keep: [{ size: { min: '1MB' } }], drop: [{ files: { matches: '\\.exe$' } }] },
  check(options, incoming) {
    if (options.keep.length + options.drop.length === 0) return [{ path: [], message: 'needs "keep" or "drop"' }];
    return (['keep', 'drop'] as const).flatMap((list) =>
      options[list].flatMap((set, index) => checkFields(Object.keys(set), incoming, (field) => [list, index, field])),
    );
  },
  create(options, stage) {
    const keep = options.keep.flatMap((set) => compileConditions(set) ?? []);
    const drop = options.drop.flatMap((set) => compileConditions(set) ?? []);
    return keepIf((event) => {
      const passes = (keep.length === 0 || keep.some((meets) => meets(event))) && !drop.some((meets) => meets(event));
      if (!passes) stage.drop('filtered');
      return passes;
    });
  },
});
