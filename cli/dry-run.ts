import { map } from 'rxjs';
import type { Definition } from '../engine/component.js';
import { withHolds } from '../engine/flow.js';
import { keyOf, toJson, type Row } from '../events/index.js';
import type { Plan, Step } from '../engine/plan.js';
import { jsonlSink } from '../sinks/jsonl.js';
import { execute, type ExecuteOptions } from './execute.js';

/** Runs a plan with no store or saved state. Each event that would reach a sink is printed, with the sink's name. */
export function dryRun(plan: Plan, options: Pick<ExecuteOptions, 'name' | 'data'>): Promise<number> {
  const streams = plan.streams.map((stream) => ({ ...stream, sinks: stream.sinks.map(printerFor) }));
  const deadLetters = { path: 'no file, since this is a dry run', write: () => true };
  return execute({ ...plan, streams }, { ...options, dry: true, deadLetters });
}

function printerFor({ definition, options }: Step): Step {
  const printer = jsonlSink.definition;
  const keepAddresses = 'keep_addresses' in options && options.keep_addresses === true;
  const attach: Definition['attach'] = (printerOptions, stage, input) => {
    const lines = input.pipe(
      withHolds(
        map((event): Row => {
          const fields = { sink: stage.id, event: toJson(event, keepAddresses) };
          return { type: 'row', time: event.time, key: keyOf(event), fields };
        }),
      ),
    );
    return printer.attach(printerOptions, stage, lines);
  };
  return { definition: { ...definition, attach }, options: printer.schema.parse({}) };
}
