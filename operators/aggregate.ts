import { WeirError } from '../base/errors.js';
import { defineOperator } from '../engine/component.js';
import { flow, link } from '../engine/flow.js';
import { Lanes } from '../engine/lanes.js';
import { eventKinds, type Row } from '../events/index.js';
import { Aggregator } from './aggregate/aggregator.js';
import { checkOptions, fieldsOfRows, options } from './aggregate/options.js';

export const aggregate = defineOperator({
  name: 'aggregate',
  summary: "Gives a row of counts and other figures for each key in each window of the events' own time.",
  delivery:
    'A source commits an event once the rows of its window are stored, so from a file or Kafka a restart gives the same ' +
    'rows, some of them twice. Late events are dropped and counted. A kill loses the open windows of a live source.',
  takes: eventKinds,
  gives: ['row'],
  options,
  example: { every: '1m', by: ['infohash'], count: 'announces', uniq: { peers: 'peer' } },
  check: checkOptions,
  fieldsWith: (options, _, incoming) => fieldsOfRows(options, incoming),
  create(options, stage) {
    const lanes = (stage.lanes = new Lanes());
    return (input) =>
      flow<Row>((outflow, scope) => {
        const { run } = scope;
        const aggregator = new Aggregator(options, stage, run, lanes, (row) => outflow.next(row));
        // Completing tells a further `aggregate` to give its windows too.
        const stop = (): void => (aggregator.giveLiveWindows() ? outflow.complete() : undefined);
        let isListening = false;
        const inlet = link(
          input,
          {
            next(event) {
              // Only now, so that the stages before this one hear of a stop first.
              if (!isListening) run.stopped.addEventListener('abort', stop);
              isListening = true;
              try {
                aggregator.add(event);
              } catch (error) {
                if (error instanceof WeirError) outflow.error(error);
                else stage.fail(event, error);
              }
            },
            error: (cause) => outflow.error(cause),
            complete() {
              if (run.stopped.aborted || run.hasFailed) aggregator.giveLiveWindows();
              else aggregator.finish();
              outflow.complete();
            },
          },
          scope,
        );
        return () => {
          aggregator.pause();
          run.stopped.removeEventListener('abort', stop);
          inlet.unsubscribe();
        };
      });
  },
});
