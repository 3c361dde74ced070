import { merge, share, type OperatorFunction } from 'rxjs';

/**
 * Gives every event to each branch, from one subscription to the input. The input is left as soon as the last branch
 * leaves it, so that on a stop nothing is released towards sinks that are gone.
 */
export function fanOut<Event>(...branches: OperatorFunction<Event, never>[]): OperatorFunction<Event, never> {
  return (input) => {
    // Weir's sources start only once every branch has subscribed, so `share` loses nothing.
    const shared = input.pipe(share());
    return merge(...branches.map((branch) => branch(shared)));
  };
}
