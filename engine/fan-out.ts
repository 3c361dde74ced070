import { merge, type Observable, type OperatorFunction } from 'rxjs';
import { joinRun } from './ambient.js';
import { Inlet } from './flow/inlet.js';
import { emittingToAll } from './flow/outflow.js';
import { scopeIn } from './flow/scope.js';

/**
 * Gives every event to each branch, from one subscription to the input. The input is left as soon as the last branch
 * leaves it, so that on a stop nothing is released towards sinks that are gone.
 */
export function fanOut<Event>(...branches: OperatorFunction<Event, never>[]): OperatorFunction<Event, never> {
  return (input) =>
    joinRun((run) => {
      // Weir's sources start only once every branch has subscribed, so the later branches miss nothing.
      const shared: Observable<Event> = emittingToAll((outflow) => Inlet.open(scopeIn(run), 'fanOut', input, outflow));
      return merge(...branches.map((branch) => branch(shared)));
    });
}
