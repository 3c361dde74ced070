import { Observable } from 'rxjs';
import { Run } from './run.js';

let ambient: Run | undefined;

/** Components subscribed to inside `subscribe` join `run`. Subscribing is synchronous, so a variable carries it. */
export function withinRun<Result>(run: Run, subscribe: () => Result): Result {
  const outer = ambient;
  ambient = run;
  try {
    return subscribe();
  } finally {
    ambient = outer;
  }
}

/**
 * Builds an Observable for the run that subscribes to it. Under a bare `subscribe`, the outermost component starts a
 * run with the default settings, which lasts as long as the subscription.
 */
export function joinRun<Value>(build: (run: Run) => Observable<Value>): Observable<Value> {
  return new Observable((subscriber) => {
    if (ambient) return build(ambient).subscribe(subscriber);
    const run = new Run();
    subscriber.add(() => {
      run.stop();
      void run.close();
    });
    return withinRun(run, () => build(run).subscribe(subscriber));
  });
}
