import { expect, it } from 'vitest';
import { limitOf } from '../../services/dht-limits.js';

function limitWith({ isAnswering = true, flowsInUse = 1000, waiting, capacity = 200, backlog, busy = 0.2 }) {
  const budget = {
    limits: { flows: 4000 },
    flowsInUse,
    waiting: { packets: 0, flows: 0, ...waiting },
    flowsHeldBy: 'destinations_per_second',
  };
  return limitOf({ settings: { budget }, health: { isAnswering }, sampler: { capacity } }, backlog, busy);
}

it.each([
  ['network', { isAnswering: false, flowsInUse: 3900 }],
  ['flows', { flowsInUse: 3900, busy: 1 }],
  ['cpu', { busy: 1, waiting: { flows: 300 } }],
  ['destinations_per_second', { waiting: { flows: 300 } }],
  ['packets_per_second', { waiting: { packets: 300, flows: 20 } }],
  ['store', { backlog: { fullness: 0.5, cause: 'store' } }],
  ['samples_per_second', { capacity: 10 }],
  ['hashes', { capacity: 0, backlog: { fullness: 0, cause: 'concurrency' } }],
])('says that %s limits the crawl', (limit, state) => {
  expect(limitWith(state)).toBe(limit);
});
