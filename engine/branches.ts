import { merge, Subscription, type Observable, type OperatorFunction } from 'rxjs';
import { Flow, flow, joinRun, link } from './flow.js';
import { Intake } from './intake.js';

/**
 * Gives every event to each branch, from one subscription to the input. The input is left as soon as the last branch
 * leaves it, so that on a stop nothing is released towards sinks that are gone.
 */
export function fanOut<Event>(...branches: OperatorFunction<Event, never>[]): OperatorFunction<Event, never> {
  return (input) =>
    joinRun(() => {
      // Weir's sources start only once every branch has subscribed, so the later branches miss nothing.
      const shared = flow<Event>((output, scope) => link(input, output, scope), true);
      return merge(...branches.map((branch) => fedBy(shared, branch)));
    });
}

/** A branch that subscribes late, as behind `subscribeOn`, gets the events that have come meanwhile. */
function fedBy<Event>(shared: Observable<Event>, branch: OperatorFunction<Event, never>): Observable<never> {
  return flow((output, scope) => {
    const state: { hasSubscribed?: boolean; intake?: Intake<Event> } = {};
    const input = new Flow<Event>((receiver, inner) => {
      state.hasSubscribed = true;
      return link(state.intake?.events ?? shared, receiver, inner);
    });
    const linked = link(branch(input), output, scope);
    if (state.hasSubscribed) return linked;
    state.intake = new Intake(scope.run.addStage('late-branch', 'operator'), output);
    linked.add(link(shared, state.intake, scope));
    return linked;
  });
}

/** Gives the events of all inputs. Unlike RxJS's `merge`, it lets their sources commit as events are stored. */
export function fanIn<Events extends unknown[]>(
  ...inputs: { [Index in keyof Events]: Observable<Events[Index]> }
): Observable<Events[number]> {
  return flow((output, scope) => {
    const linked = new Subscription();
    let running = inputs.length;
    for (const input of inputs) {
      const complete = (): void => (--running === 0 ? output.complete() : undefined);
      linked.add(link(input, { next: (event) => output.next(event), error: (e) => output.error(e), complete }, scope));
    }
    if (inputs.length === 0) output.complete();
    return linked;
  });
}
