import { expect, it } from 'vitest';
import { findBottleneck } from '../../services/status/bottleneck.js';

const FLOWING = (second) => ({ in: 100 * second, queued: 90, shed: 0 });
const BEHIND = (second) => ({ in: 1000 + 10 * second, queued: 1000, shed: 0 });
const SHEDDING = (second) => ({ ...FLOWING(second), shed: 5 * second });

function judge({ limiter = FLOWING, sink = FLOWING, figures = {}, alerts = [], busy = 0.2 }) {
  const stages = [
    { id: 'source', role: 'source', figures },
    { id: 'limiter', role: 'operator', figures: {} },
    { id: 'sink', role: 'sink', figures: {} },
  ];
  const samples = Array.from({ length: 11 }, (_, second) => ({
    time: second * 1000,
    loop: { active: second * busy, idle: second * (1 - busy) },
    stages: new Map(Object.entries({ limiter: limiter(second), sink: sink(second) })),
  }));
  return findBottleneck({ stages, alerts }, samples);
}

it.each([
  ['nothing for the batch that a sink holds', {}, undefined],
  ['a long queue', { limiter: BEHIND }, ['limiter', 'queue', '1,000 events wait in it, for about 100 s.']],
  [
    'the last of two',
    { limiter: BEHIND, sink: SHEDDING },
    ['sink', 'queue full', expect.stringContaining('50 events')],
  ],
  [
    "a crawl's own limit",
    { limiter: SHEDDING, figures: { limited_by: 'flows' } },
    ['source', 'flows', expect.stringContaining('router')],
  ],
  [
    'a slow sink before that',
    { sink: BEHIND, figures: { limited_by: 'flows' } },
    ['sink', 'queue', expect.any(String)],
  ],
  [
    'what stops the work before all',
    { sink: BEHIND, alerts: [{ stage: 'source', name: 'network', problem: 'no answer', stopsWork: true }] },
    ['source', 'network', 'no answer'],
  ],
  ['a busy process', { busy: 0.95 }, ['', 'cpu', expect.any(String)]],
])('names %s', (_, run, expected) => {
  const found = judge(run);
  expect(found && Object.values(found)).toEqual(expected);
});
