import { identity } from 'rxjs';
import { z } from 'zod';
import { defineOperator } from '../engine/component.js';
import { causeOf } from '../base/errors.js';
import type { RunContext } from '../engine/run.js';
import type { Stage } from '../engine/stage.js';
import { keepIf } from '../engine/transform.js';
import { ABUSE_RULE, BlockList } from '../services/block-list.js';
import { Blocker } from '../services/blocker.js';

/** What a `block` after `resolve` learns, one with the same lists before it must know. */
const blockersOfRun = new WeakMap<RunContext, Map<string, Blocker>>();

export const block = defineOperator({
  name: 'block',
  summary:
    'Drops torrents that a block list names, by hash, whole word or pattern, and from then on their sightings. ' +
    'Before resolve it saves the fetch; after it, it reads the names.',
  delivery: 'Drops are counted. A list that changes is read again within seconds, and holds from then on.',
  options: {
    lists: z
      .array(z.string().min(1))
      .default([])
      .describe('Files with a hash, magnet link, word, phrase or /pattern/ a line, or builtin:fakes or builtin:adult'),
    abuse: z.boolean().default(true).describe('Also apply builtin:abuse, which drops names that describe child abuse'),
  },
  example: { lists: [] },
  check: ({ lists }) =>
    lists.flatMap((file, index) => {
      try {
        new BlockList().add(file);
        return [];
      } catch (error) {
        return [{ path: ['lists', index], message: causeOf(error) }];
      }
    }),
  create(options, stage) {
    const lists = options.abuse ? [ABUSE_RULE, ...options.lists] : options.lists;
    if (lists.length === 0) return identity;
    const blocker = blockerFor(lists, stage);
    return keepIf((event) => !blocker.isBlocked(event), 'blocked');
  },
});

function blockerFor(lists: readonly string[], stage: Stage): Blocker {
  const { run } = stage;
  const blockers = blockersOfRun.get(run) ?? new Map<string, Blocker>();
  blockersOfRun.set(run, blockers);
  const key = JSON.stringify(lists);
  const known = blockers.get(key);
  if (known) return known;
  const blocker = new Blocker(lists, run.settings.dry ? undefined : run.settings.data, run.clock, stage);
  blockers.set(key, blocker);
  run.withheldLetters.add((letter) => blocker.withholds(letter));
  stage.alerts.set('block_list', () => {
    blocker.refresh();
    const { problem } = blocker;
    return problem === undefined ? undefined : { problem, remedy: 'Mend the list. Until then its earlier rules hold.' };
  });
  return blocker;
}
