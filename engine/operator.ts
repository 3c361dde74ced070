import { identity, map, type OperatorFunction } from 'rxjs';
import { causeOf, WeirError } from '../base/errors.js';
import type { WeirEvent } from './event.js';
import { Inlet } from './flow/inlet.js';
import { Intake } from './flow/intake.js';
import { emitting } from './flow/outflow.js';
import { Scope, scopeIn } from './flow/scope.js';
import type { Run } from './run.js';
import type { Stage } from './stage.js';

/** Makes a stage of an RxJS operator: it counts what enters and leaves, and blames a throw on the event that caused it. */
export function guardOperator<In extends WeirEvent, Out extends WeirEvent>(
  stage: Stage<Run>,
  operator: OperatorFunction<In, Out>,
): OperatorFunction<In, Out> {
  const { run, id } = stage;
  // One with nothing to do, such as `block` without lists, can neither throw nor keep an event.
  if (operator === identity) return map((event) => (stage.in++, stage.out++, event as unknown as Out));
  return (input) =>
    emitting((outflow) => {
      const entering = new Intake<In>(stage);
      const leaving = Inlet.open(new Scope(run, stage), `the end of ${id}`, operator(entering.events), {
        next(event) {
          stage.out++;
          outflow.next(event);
        },
        error(cause: unknown) {
          const failure = cause instanceof WeirError ? cause : new WeirError(`${id}: ${causeOf(cause)}`, { cause });
          run.fail(failure);
          outflow.error(failure);
        },
        complete: () => outflow.complete(),
      });
      if (outflow.closed) return leaving;
      const arriving = Inlet.open(scopeIn(run), id, input, {
        next(event) {
          stage.in++;
          entering.next(event);
        },
        error: (cause) => outflow.error(cause),
        complete: () => entering.complete(),
      });
      return () => {
        leaving.unsubscribe();
        arriving.unsubscribe();
      };
    });
}
