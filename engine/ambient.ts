import { AsyncLocalStorage } from 'node:async_hooks';
import { Observable } from 'rxjs';
import { Inlet } from './flow/inlet.js';
import { subscribing, within, type Subscribing } from './flow/scope.js';
import { SubscriberChain } from './flow/subscriber-chain.js';
import { Run } from './run.js';

const runOfCaller = new AsyncLocalStorage<Run>();
let runOfProcess: Run | undefined;

/** Components that are subscribed to during this call join `run`. */
export function withinRun<Result>(run: Run, subscribe: () => Result): Result {
  return within({ scope: run.scope }, subscribe);
}

/**
 * Components that `work` subscribes to join `run`, however late. Following a call through its promises slows every
 * promise down, which a process with one run can do without.
 */
export async function duringRun(run: Run, ownsProcess: boolean, work: () => Promise<void>): Promise<void> {
  if (!ownsProcess) return runOfCaller.run(run, work);
  runOfProcess = run;
  await work().finally(() => (runOfProcess = undefined));
}

/**
 * Builds an Observable for the run that subscribes to it. Under a bare `subscribe`, the outermost component starts a
 * run with the default settings, which lasts as long as the subscription.
 */
export function joinRun<Value>(build: (run: Run) => Observable<Value>): Observable<Value> {
  let built: Observable<Value> | undefined;
  return new Observable((subscriber) => {
    let context = contextFor(subscriber);
    if (!context) {
      const run = new Run();
      subscriber.add(() => {
        run.stop();
        void run.close();
      });
      context = { scope: run.scope };
    }
    const stage = (built = (context.isRecovery && built) || build(context.scope.run));
    return within(context, () => stage.subscribe(subscriber));
  });
}

/** Under `concat` or `mergeMap`, a component is subscribed to long after its pipeline was. */
function contextFor(subscriber: object): Subscribing | undefined {
  const context = subscribing();
  if (context) return context;
  const inlet = new SubscriberChain(subscriber, (link) => Inlet.of(link)).end;
  if (inlet) return { scope: inlet.scope, inlet };
  const run = runOfCaller.getStore() ?? runOfProcess;
  return run && !run.drained.aborted ? { scope: run.scope } : undefined;
}
