import { defineSink } from '../../engine/component.js';
import { eventKinds } from '../../engine/event.js';
import { withinRun } from '../../engine/run.js';
import { wirePlan } from '../../engine/wire.js';
import { load, mistakes } from './config.js';
import { testRun } from './engine.js';
import { atEnd } from './scratch.js';

const yamlOf = (stream, sink) => JSON.stringify({ streams: { s: { sinks: [sink], ...stream } } });

/**
 * Starts a pipeline of one stream in this process. Unless it has sinks, its events are kept in `events`, after
 * `write(batch, run)` has seen them. `ended` gives the run with the `error` that ended it.
 */
export async function startStream(stream, { write, components = [], batch = {}, ...settings } = {}) {
  const [run, events] = [testRun(settings), []];
  const open = () => ({ write: async (some) => void (await write?.(some, run), events.push(...some)) });
  const kept = defineSink({ name: 'kept', summary: '', takes: eventKinds, options: {}, example: {}, open });
  const plan = await load(yamlOf(stream, { kept: { batch_time: '10ms', ...batch } }), {}, [kept, ...components]);
  const ended = withinRun(run, () => run.execute(wirePlan(plan, run))).then(
    () => run,
    (error) => Object.assign(run, { error }),
  );
  atEnd(() => (run.stop(), ended));
  const column = (name) => events.map((event) => (event.type === 'row' ? event.fields : event)[name]);
  return Object.assign(run, { events, ended, column, rows: () => events.map(({ fields }) => fields) });
}

export const runStream = async (...given) => (await startStream(...given)).ended;

/** What `weir check` says of such a stream, as one text. */
export const mistakesIn = async (stream) => (await mistakes(yamlOf(stream, 'jsonl'))).join('\n');
