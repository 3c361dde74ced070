import { z } from 'zod';
import { defineOperator } from '../engine/component.js';
import type { Lanes } from '../engine/lanes.js';
import { currentTicket } from '../engine/ticket.js';
import { keepIf } from '../engine/transform.js';
import { checkFields, keyBy } from '../events/index.js';
import { duration } from '../base/quantities.js';
import { RecentKeys } from '../base/recent-keys.js';

export const dedupe = defineOperator({
  name: 'dedupe',
  summary:
    "Drops an event whose chosen fields equal those of one that passed within the window, by the events' own time.",
  delivery: 'Drops on purpose, and counts it. Its memory ends with the run, so a repeat may pass after a restart.',
  options: {
    by: z.array(z.string()).min(1).describe('The fields to compare. An event that has none of them passes'),
    window: duration.prefault('1m').describe('How long a key counts as seen after it passed'),
    capacity: z
      .int()
      .min(1)
      .max(10_000_000)
      .default(500_000)
      .describe('Keys remembered. Past it the oldest is forgotten, so a repeat may pass; a new key always does'),
  },
  example: { by: ['infohash', 'kind'], window: '1m' },
  reads: ({ by }) => by,
  check: ({ by }, incoming) => checkFields(by, incoming, (_, index) => ['by', index]),
  create({ by, window, capacity }, stage) {
    let passed = new RecentKeys<number>(capacity);
    const isToRemember = followRecounts(() => (passed = new RecentKeys(capacity)));
    const microseconds = window * 1000;
    stage.gauges.set('keys', () => passed.size);
    return keepIf((event) => {
      const key = keyBy(event, by);
      if (key === undefined || !isToRemember()) return true;
      const last = passed.get(key, event.time);
      // Either way round, since merged streams and captures given out of order go back in time.
      if (last !== undefined && Math.abs(event.time - last) < microseconds) return false;
      passed.set(key, event.time, event.time, event.time + microseconds);
      return true;
    }, 'duplicate');
  },
});

/**
 * After a rewind, windows further on need the events again that have passed, so `forget` is called.
 * The result tells whether the event being delivered should be remembered: not if it is still to come again.
 */
function followRecounts(forget: () => void): () => boolean {
  const followed = new Set<Lanes>();
  return () => {
    const lane = currentTicket()?.options.lane;
    if (!lane) return true;
    if (!followed.has(lane.of)) lane.of.onRecount(forget);
    followed.add(lane.of);
    return lane.of.watchers.size === 0 || lane.of.current.includes(lane);
  };
}
