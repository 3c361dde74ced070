// How Weir's stages are joined. A stage that is given another's Observable links to it directly, and tickets pass as
// they are. Anything else can only `subscribe`, which is how the engine learns of RxJS operators that it did not make.
import { Observable, Subscription, type Observer, type OperatorFunction, type TeardownLogic } from 'rxjs';
import { causeOf, WeirError } from '../base/errors.js';
import type { WeirEvent } from './event.js';
import { Output } from './output.js';
import { currentScope, Run, within, type Scope } from './run.js';
import { currentTicket, sourceWaits, type Ticket } from './ticket.js';

type Connect<Value> = (receiver: Observer<Value>, scope: Scope) => TeardownLogic;
type Start<Value> = (output: Output<Value>, scope: Scope) => TeardownLogic;

/** One subscription of RxJS operators to a stage, and the event that is passing through them. */
interface Exit {
  scope: Scope;
  event: unknown;
  /** The events of sources that wait, less those that the operator has counted as dropped or failed. */
  unaccounted: number;
}

/** Set while an event is in RxJS operators, as far as the next of Weir's stages. */
let passing: Exit | undefined;

/** An Observable that Weir made. */
export class Flow<Value> extends Observable<Value> {
  constructor(
    readonly connect: Connect<Value>,
    /** Its subscribers are trusted to take a hold on each event that they keep. */
    isTrusted = false,
  ) {
    super((subscriber) => {
      const scope = currentScope() ?? { run: Run.lasting(subscriber) };
      const exit: Exit = { scope, event: undefined, unaccounted: 0 };
      if (scope.host && !isTrusted) scope.host.hasRxjs = true;
      let lastTicket: Ticket | undefined;
      const next = (event: Value): void => {
        const [ticket, outer, host] = [currentTicket(), passing, scope.host];
        if (!isTrusted && ticket !== lastTicket) scope.run.deferCommits((lastTicket = ticket), host);
        const counted = host ? host.dropped + host.failed : 0;
        exit.event = event;
        passing = exit;
        subscriber.next(event);
        passing = outer;
        if (host && ticket?.isAwaited && counted === host.dropped + host.failed) exit.unaccounted++;
      };
      const receiver = {
        next,
        error: (cause: unknown) => subscriber.error(cause),
        complete: () => subscriber.complete(),
      };
      return within(scope, () => connect(receiver, scope));
    });
  }

  /** RxJS rethrows from a timer what an observer's `next` throws, which would end the process. */
  override subscribe(...given: unknown[]): Subscription {
    const [first, error, complete] = given as [Partial<Observer<Value>> | Observer<Value>['next'] | null, never, never];
    const observer = typeof first === 'object' && first ? first : { next: first ?? undefined, error, complete };
    if ('unsubscribe' in observer) return super.subscribe(observer);
    return super.subscribe({
      next(event) {
        try {
          observer.next?.(event);
        } catch (cause) {
          if (!passing || !blame(passing, cause)) passing?.scope.run.fail(cause);
        }
      },
      error: observer.error?.bind(observer),
      complete: observer.complete?.bind(observer),
    });
  }
}

/**
 * An Observable that calls `start` for each receiver, or with `isShared` once for all. One that subscribes again after
 * an event's error takes over the stage as it is, with its queue and its memory.
 */
export function flow<Value>(start: Start<Value>, isShared = false): Observable<Value> {
  let running: Output<Value> | undefined;
  return new Flow((receiver, scope) => {
    if (running && !running.closed && (isShared || scope.isRecovery)) return running.add(receiver);
    const work = new Subscription();
    const output = (running = new Output<Value>(scope.run, () => work.unsubscribe()));
    const leave = output.add(receiver);
    work.add(start(output, scope));
    return leave;
  });
}

/** Builds an Observable for the run that subscribes to it. */
export function joinRun<Value>(build: (scope: Scope) => Observable<Value>): Observable<Value> {
  let built: Observable<Value> | undefined;
  return new Flow((receiver, scope) => link((built = (scope.isRecovery && built) || build(scope)), receiver, scope));
}

/** How a stage takes its input. `receiver` must not throw. */
export function link<Value>(input: Observable<Value>, receiver: Observer<Value>, scope: Scope): Subscription {
  const linked = new Subscription();
  if (input instanceof Flow) linked.add(within(scope, () => (input as Flow<Value>).connect(receiver, scope)));
  else subscribeToRxjs(input, receiver, scope, linked);
  return linked;
}

function subscribeToRxjs<Value>(
  input: Observable<Value>,
  to: Observer<Value>,
  scope: Scope,
  linked: Subscription,
): void {
  const { run, host } = scope;
  const next = (event: Value): void => {
    const exit = passing;
    if (exit && sourceWaits()) exit.unaccounted--;
    passing = undefined;
    if (currentTicket()) to.next(event);
    else run.adopt(() => to.next(event));
    passing = exit;
  };
  const error = (cause: unknown): void => {
    const exit = passing;
    if (!host || exit?.scope.host !== host || !blame(exit, cause)) return to.error(cause);
    // The error has ended the operators, and any events in them. So nothing is committed, but the rest can flow.
    run.isCutShort = true;
    if (exit.unaccounted > 0) run.failAtEnd(lostInThrow(host.id, cause));
    subscribeToRxjs(input, to, { ...scope, isRecovery: true }, linked);
  };
  linked.add(within(scope, () => input.subscribe({ next, error, complete: () => to.complete() })));
}

/** Inside an operator, a throw sends the event that caused it to the dead letters. Gives whether it has. */
function blame({ scope: { host }, event }: Exit, cause: unknown): boolean {
  if (!host || cause instanceof WeirError) return false;
  for (const each of [event].flat()) host.fail(each as WeirEvent, cause);
  return true;
}

/**
 * Vouches for an RxJS operator: it passes or drops each event at once, or else takes a `hold`. Its source then commits
 * as events are stored. An error in it ends the run.
 */
export function withHolds<In, Out>(operator: OperatorFunction<In, Out>): OperatorFunction<In, Out> {
  return (input) =>
    flow((output, scope) => {
      let expectsTickets = false;
      const trusted = new Flow<In>((receiver) => {
        const next = (event: In): void => {
          expectsTickets ||= sourceWaits();
          receiver.next(event);
        };
        const complete = (): void => {
          expectsTickets = false;
          receiver.complete();
        };
        return link(input, { next, error: (cause) => receiver.error(cause), complete }, scope);
      }, true);
      const next = (event: Out): void => {
        if (expectsTickets && !currentTicket()) return output.error(emittedWithoutHold());
        const exit = passing;
        passing = undefined;
        output.next(event);
        passing = exit;
      };
      const error = (cause: unknown): void => {
        // No event is to blame further on, where the operator's queue would be lost unnoticed.
        scope.run.fail(cause);
        output.error(cause);
      };
      return operator(trusted).subscribe({ next, error, complete: () => output.complete() });
    });
}

function lostInThrow(stageId: string, cause: unknown): WeirError {
  return new WeirError(
    `${stageId}: ${causeOf(cause)}. That ended its RxJS operators, which may have kept other events, so nothing was ` +
      'committed. With transform(), keepIf(), mapAsync() and batch(), a throw costs only its own event',
    { cause },
  );
}

function emittedWithoutHold(): WeirError {
  return new WeirError(
    'an operator in withHolds() emitted an event later than it received it, and not inside held.emit(), so its ' +
      "source can't know when that is stored. Take a hold(), use mapAsync(), or leave out withHolds()",
  );
}
