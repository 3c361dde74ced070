import type { MonoTypeOperatorFunction, Observer, OperatorFunction } from 'rxjs';
import { WeirError } from '../base/errors.js';
import type { WeirEvent } from './event.js';
import { flow, link } from './flow.js';
import type { Stage } from './stage.js';

/** An event, or a group of them from `batch`. */
export type Input = WeirEvent | readonly WeirEvent[];

export const NO_RESULT = 'no result';

export const eventsIn = (input: Input): readonly WeirEvent[] =>
  Array.isArray(input) ? (input as WeirEvent[]) : [input as WeirEvent];

/** A `WeirError` ends the stream. Any other sends the input to the dead letters. */
export function failInput(input: Input, error: unknown, stage: Stage, output: Pick<Observer<never>, 'error'>): void {
  if (error instanceof WeirError) output.error(error);
  else for (const event of eventsIn(input)) stage.fail(event, error);
}

/**
 * Passes, changes or drops each event at once. `change` gives an event, a list, or nothing, which is counted as a drop
 * for `reason` unless `change` has counted one itself. If it throws, the event goes to the dead letters.
 */
export function transform<In extends Input, Out extends WeirEvent>(
  change: (event: In) => Out | readonly Out[] | undefined | void,
  reason = NO_RESULT,
): OperatorFunction<In, Out> {
  return (input) =>
    flow<Out>((output, scope) => {
      const { host, run } = scope;
      // Inside a component, the component's stage counts what enters and leaves.
      const stage = host ?? run.addStage('transform', 'operator');
      const emit = (event: Out): void => {
        if (!host) stage.out++;
        output.next(event);
      };
      const next = (event: In): void => {
        if (!host) stage.in += eventsIn(event).length;
        const counted = stage.dropped + stage.failed;
        let result: ReturnType<typeof change>;
        try {
          result = change(event);
        } catch (error) {
          return failInput(event, error, stage, output);
        }
        if ((result as Out | undefined)?.type) emit(result as Out);
        else if (result && !Array.isArray(result)) output.error(notAnEvent(stage));
        else if (result && result.length > 0) (result as Out[]).forEach(emit);
        else if (counted === stage.dropped + stage.failed) stage.drop(reason, eventsIn(event).length);
      };
      return link(input, { next, error: (cause) => output.error(cause), complete: () => output.complete() }, scope);
    });
}

/** Passes the events for which `test` is true, and counts the others as dropped for `reason`. */
export function keepIf<In extends WeirEvent, Out extends In>(
  test: (event: In) => event is Out,
  reason?: string,
): OperatorFunction<In, Out>;
export function keepIf<In extends WeirEvent>(
  test: (event: In) => boolean,
  reason?: string,
): MonoTypeOperatorFunction<In>;
export function keepIf(test: (event: WeirEvent) => boolean, reason = 'filtered'): MonoTypeOperatorFunction<WeirEvent> {
  return transform((event: WeirEvent) => (test(event) ? event : undefined), reason);
}

const notAnEvent = ({ id }: Stage): WeirError =>
  new WeirError(
    `${id}: transform() must give an event with a "type", a list or nothing; for a promise, use mapAsync()`,
  );
