import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, it } from 'vitest';
import { aggregate, defineSink, defineSource, runPipeline } from '../../index.js';
import { sighting } from '../support/events.js';
import { spec } from '../support/flow.js';
import { scratch } from '../support/scratch.js';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');
const nowhere = defineSink({ ...spec, name: 'nowhere', open: () => ({ write: async () => {} }) });

it('lets go of events whose commit waits, while a window counts them', async () => {
  const state = { commits: 0 };
  const commit = () => state.commits++;
  const run = async (_, outlet, stage) => {
    stage.progress = { done: 0, total: 1 };
    const delivered = [];
    for (let id = 0; id < 100; id++) {
      delivered.push(new WeakRef(sighting(id)));
      await outlet.deliver([delivered[id].deref()], commit);
    }
    await setImmediate();
    collectGarbage();
    state.before = { commits: state.commits, alive: delivered.filter((event) => event.deref()).length };
    await outlet.settled();
  };
  const source = defineSource({ ...spec, name: 'hundred', gives: ['sighting'], run });
  await runPipeline(source().pipe(aggregate({ every: '1d', by: ['kind'], count: 'n' }), nowhere()), {
    data: scratch(),
  });
  expect(state.before.commits).toBe(0);
  // The engine remembers the latest.
  expect(state.before.alive).toBeLessThan(3);
  expect(state.commits).toBe(100);
});
