import { setTimeout as sleep } from 'node:timers/promises';
import { defineOperator, defineSink, defineSource, runPipeline } from '../../index.js';
import { scratch } from './scratch.js';

export const spec = { summary: '', options: {}, example: {} };
export const numbered = (n, time = 1 + n) => ({ type: 'row', time, key: `${n}`, fields: { n } });
export const asPlugin = (operator) => defineOperator({ ...spec, name: 'plug-in', create: () => operator })();

/**
 * Runs numbered rows from a source that commits, through `build`, into sinks that take their time. Notes for each
 * commit what was stored by then.
 */
export async function flow(build, options = {}) {
  const { total = 60, slice = 5, stopAfter = Infinity, settles = true, pause = () => sleep(0), timeOf } = options;
  const state = { committed: 0, commits: [], stored: [], folders: [], logged: [], data: scratch(), error: undefined };
  const stop = new AbortController();
  const source = defineSource({
    ...spec,
    name: 'numbers',
    gives: ['row'],
    async run(_, outlet, stage) {
      state.folders.push(stage.run.settings.data);
      for (let first = 0; first < total && !outlet.signal.aborted; first += slice) {
        const rows = Array.from({ length: slice }, (_, offset) => numbered(first + offset, timeOf?.(first + offset)));
        await outlet.deliver(rows, () => {
          state.committed += slice;
          state.commits.push({ upTo: first + slice, stored: state.stored.length });
        });
        await pause();
        if (first + slice >= stopAfter) stop.abort();
      }
      await options.beforeEnd?.(state, stop);
      if (settles) await outlet.settled();
    },
  });
  const write = async (rows) => {
    await pause();
    for (const { fields } of rows) state.stored.push(fields.n);
  };
  const sink = defineSink({ ...spec, name: 'store', takes: ['row'], open: () => ({ write }) });
  const log = { info() {}, warn: (line) => state.logged.push(line) };
  const pipeline = build(source, () => sink({ batch_time: '1ms' }));
  options.beforeStart?.(state);
  try {
    state.stages = await runPipeline(pipeline, { data: state.data, signal: stop.signal, log });
  } catch (error) {
    state.error = error;
  }
  return state;
}

/** The rows of `wanted` that a commit covered before they were stored. */
export function committedEarly({ commits, stored }, wanted) {
  const place = new Map(stored.map((n, index) => [n, index]).reverse());
  return wanted.filter((n) => {
    const commit = commits.find(({ upTo }) => upTo > n);
    return commit && !(place.get(n) < commit.stored);
  });
}
