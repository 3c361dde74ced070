import { withinRun } from '../../engine/run.js';
import { defineSource } from '../../engine/component.js';
import { defer } from 'rxjs';
import { testRun } from './engine.js';
import { T0 } from './events.js';

export const row = (fields, time = T0) => ({ type: 'row', time, key: '', fields });

/** A source that can wait, and calls `produce(outlet)`. */
export const producing = (produce) =>
  defineSource({
    name: 'given',
    summary: '',
    gives: ['row'],
    options: {},
    example: {},
    run: (_, outlet) => produce(outlet),
  })();

/** Runs a pipeline in this process, and gives its run with the `error` that ended it. */
export async function runToEnd(pipeline, run = testRun()) {
  const error = await withinRun(run, () => run.execute(defer(() => pipeline))).catch((error) => error);
  return Object.assign(run, { error });
}

export const writeAll = (sink, events, run) => runToEnd(producing((outlet) => outlet.deliver(events)).pipe(sink), run);
