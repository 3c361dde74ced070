import { Observable, Subscription, type OperatorFunction, type Subscriber } from 'rxjs';
import { withinRun } from './ambient.js';
import { causeOf, WeirError } from '../base/errors.js';
import type { WeirEvent } from './event.js';
import type { Stage } from './stage.js';

/**
 * Counts what enters and leaves an operator. In RxJS one error ends a stream; here the event that caused it goes to
 * the dead letters, and the operator is subscribed again for the rest.
 */
export function guardOperator<In extends WeirEvent, Out extends WeirEvent>(
  stage: Stage,
  operator: OperatorFunction<In, Out>,
): OperatorFunction<In, Out> {
  return (input) =>
    new Observable((subscriber) => {
      // A Subject would do, but its `next` costs more than a light operator does.
      let readers: Subscriber<In>[] = [];
      let hasEnded = false;
      const events = new Observable<In>((reader) => {
        if (hasEnded) return reader.complete();
        readers = [...readers, reader];
        return () => (readers = readers.filter((other) => other !== reader));
      });
      let delivering: In | undefined;
      let attempt = Subscription.EMPTY;
      const next = (event: Out): void => {
        stage.out++;
        subscriber.next(event);
      };
      const error = (cause: unknown): void => {
        if (delivering && !(cause instanceof WeirError)) {
          stage.fail(delivering, cause);
          delivering = undefined;
          return start();
        }
        const failure = cause instanceof WeirError ? cause : new WeirError(`${stage.id}: ${causeOf(cause)}`, { cause });
        stage.run.fail(failure);
        subscriber.error(failure);
      };
      const start = (): void => {
        attempt = withinRun(stage.run, () =>
          operator(events).subscribe({ next, error, complete: () => subscriber.complete() }),
        );
      };
      start();
      subscriber.add(() => attempt.unsubscribe());
      return input.subscribe({
        next(event) {
          stage.in++;
          delivering = event;
          for (const reader of readers) reader.next(event);
          delivering = undefined;
        },
        error: (cause) => subscriber.error(cause),
        complete() {
          hasEnded = true;
          for (const reader of readers) reader.complete();
        },
      });
    });
}
