import type { Observer, OperatorFunction } from 'rxjs';
import { causeOf, WeirError } from '../base/errors.js';
import type { WeirEvent } from './event.js';
import { flow, link } from './flow.js';
import { Intake } from './intake.js';
import type { Run } from './run.js';
import type { Stage } from './stage.js';

/** Makes a stage of an operator: it counts what enters and leaves, and answers for what is thrown inside. */
export function guardOperator<In extends WeirEvent, Out extends WeirEvent>(
  stage: Stage<Run>,
  operator: OperatorFunction<In, Out>,
): OperatorFunction<In, Out> {
  const { run, id } = stage;
  return (input) =>
    flow((output, scope) => {
      const intake = new Intake<In>(stage, output);
      const results: Observer<Out> = {
        next(event) {
          stage.out++;
          output.next(event);
        },
        error(cause: unknown) {
          const failure = cause instanceof WeirError ? cause : new WeirError(`${id}: ${causeOf(cause)}`, { cause });
          run.fail(failure);
          output.error(failure);
        },
        complete: () => output.complete(),
      };
      const linked = link(operator(intake.events), results, { run, host: stage });
      if (!output.closed) linked.add(link(input, intake, scope));
      return linked;
    });
}
