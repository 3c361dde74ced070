import type { Observable, Observer } from 'rxjs';
import { defineOperator } from '../engine/component.js';
import { flow, link } from '../engine/flow.js';
import { Lanes } from '../engine/lanes.js';
import type { Stage } from '../engine/stage.js';
import { eventKinds, type Row, type WeirEvent } from '../events/index.js';
import { Aggregator } from './aggregate/aggregator.js';
import { checkOptions, fieldsOfRows, figuresOf, options, type Options } from './aggregate/options.js';

export const aggregate = defineOperator({
  name: 'aggregate',
  summary: "Gives a row of counts and other figures for each key in each window of the events' own time.",
  delivery:
    'Open windows outlast a restart: they are saved, or read again from a file or Kafka. A row may then come again ' +
    'with higher figures. A late event is a dead letter, or a counted drop if it is live. A kill loses live windows.',
  takes: eventKinds,
  gives: ['row'],
  options,
  example: { every: '1m', by: ['infohash'], count: 'announces', uniq: { peers: 'peer' } },
  check: checkOptions,
  reads: (options) => [...options.by, ...figuresOf(options).map(({ field }) => field)],
  fieldsWith: (options, _, incoming) => fieldsOfRows(options, incoming),
  create(options, stage) {
    const lanes = (stage.lanes = new Lanes());
    return (input) => inWindows(input, options, stage, lanes);
  },
});

/** On a stop, an `aggregate` needs the last rows of those before it. */
const stops = new WeakMap<Lanes, () => void>();

function inWindows(input: Observable<WeirEvent>, options: Options, stage: Stage, lanes: Lanes): Observable<Row> {
  return flow((output, scope) => {
    const { run } = scope;
    let aggregator: Aggregator;
    const guard = (work: () => void): void => {
      try {
        work();
      } catch (error) {
        output.error(error);
      }
    };
    guard(
      () =>
        (aggregator = new Aggregator(options, stage, sourcesOf(stage, run.stages), lanes, (row) => output.next(row))),
    );
    if (output.closed) return undefined;

    const stopFeeders = (): void => aggregator.feeders.forEach((feeder) => feeder && stops.get(feeder)?.());
    const stop = (): void => {
      stopFeeders();
      // Completing has the stages further on give up these rows, and what they make of them.
      guard(() => aggregator.end('stop') && output.complete());
    };
    const onStop = (): void => {
      stopFeeders();
      // Without events it has nothing new, unless an `aggregate` that it doesn't know of yet has. That completes it.
      if (stage.in > 0) stop();
    };
    // Not while subscribing, so that the sources hear of a stop first and their last events are counted.
    let isListening = false;
    const listen = (): void => {
      if (!output.closed) run.stopped.addEventListener('abort', onStop);
      isListening = true;
    };
    const receiver: Observer<WeirEvent> = {
      next(event) {
        if (!isListening) listen();
        try {
          aggregator.add(event);
        } catch (error) {
          output.error(error);
        }
      },
      error: (cause) => output.error(cause),
      complete() {
        guard(() => aggregator.end(run.stopped.aborted || run.hasFailed ? 'stop' : 'end of input'));
        output.complete();
      },
    };
    stops.set(lanes, stop);
    const linked = link(input, receiver, scope);
    queueMicrotask(listen);
    return () => {
      run.stopped.removeEventListener('abort', onStop);
      aggregator.close();
      linked.unsubscribe();
    };
  });
}

/** The nearest stages before this one that have lanes or are sources, as far as a pipeline file tells. */
function sourcesOf(stage: Stage, all: readonly Stage[]): Stage[] {
  const byId = new Map(all.map((one) => [one.id, one]));
  const sources: Stage[] = [];
  const ids = new Set(stage.inputs);
  for (const id of ids) {
    const input = byId.get(id);
    if (input?.lanes ?? input?.role === 'source') sources.push(input);
    else for (const next of input?.inputs ?? []) ids.add(next);
  }
  return sources;
}
