import { filter, identity } from 'rxjs';
import { z } from 'zod';
import { defineOperator } from '../engine/component.js';
import { causeOf } from '../base/errors.js';
import type { WeirEvent } from '../events/index.js';
import type { RunContext } from '../engine/run.js';
import { dhtHashes } from '../protocols/torrent.js';
import { BlockList } from '../services/block-list.js';
import { BlockedHashes } from '../services/blocked-hashes.js';

interface Blocker {
  list: BlockList;
  learned: BlockedHashes;
}

/** What a `block` after `resolve` learns, one with the same lists before it must know. */
const blockersOfRun = new WeakMap<RunContext, Map<string, Blocker>>();

export const block = defineOperator({
  name: 'block',
  summary:
    'Drops torrents that a block list names, by hash, whole word or pattern, and from then on their sightings. ' +
    'Before resolve it saves the fetch; after it, it reads the names.',
  options: {
    lists: z
      .array(z.string().min(1))
      .default([])
      .describe('Files with a hash, magnet link, word, phrase or /pattern/ a line'),
  },
  example: { lists: [] },
  check: ({ lists }) =>
    lists.flatMap((file, index) => {
      try {
        new BlockList().addFile(file);
        return [];
      } catch (error) {
        return [{ path: ['lists', index], message: causeOf(error) }];
      }
    }),
  create({ lists }, stage) {
    if (lists.length === 0) return identity;
    const blocker = blockerFor(lists, stage.run);
    return filter((event) => {
      if (!isBlocked(event, blocker)) return true;
      stage.drop('blocked');
      return false;
    });
  },
});

function blockerFor(lists: readonly string[], run: RunContext): Blocker {
  const blockers = blockersOfRun.get(run) ?? new Map<string, Blocker>();
  blockersOfRun.set(run, blockers);
  const key = JSON.stringify(lists);
  let blocker = blockers.get(key);
  if (!blocker) {
    const list = new BlockList();
    for (const file of lists) list.addFile(file);
    blocker = { list, learned: new BlockedHashes(run.settings.dry ? undefined : run.settings.data, list.ruleIds()) };
    blockers.set(key, blocker);
  }
  return blocker;
}

function isBlocked(event: WeirEvent, { list, learned }: Blocker): boolean {
  if (!('infohash' in event)) return false;
  if (event.type !== 'torrent') return list.hashes.has(event.infohash) || learned.has(event.infohash);
  const hashes = dhtHashes(event);
  const rule = list.ruleFor(hashes, [event.name, ...event.files.map(({ path }) => path)]);
  if (rule !== undefined) for (const hash of hashes) if (!list.hashes.has(hash)) learned.add(hash, rule);
  return rule !== undefined;
}
