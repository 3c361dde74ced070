import Denque from 'denque';
import { Observable, type OperatorFunction } from 'rxjs';
import { joinRun } from './ambient.js';
import { WeirError } from '../base/errors.js';
import type { WeirEvent } from './event.js';
import type { Stage } from './stage.js';
import { holdInQueue, sourceWaits, type Hold } from './ticket.js';

export interface MapAsyncOptions {
  /** Calls in flight at once. Results leave in the order that they finish. Default 1. */
  concurrency?: number;
  /** Events that may wait for a call. Past it, a source that can wait does, and other events are shed. Default 10,000. */
  queue?: number;
  /** Inside a component, its stage: drops and failures are then counted there. */
  stage?: Stage;
}

export type AsyncWork<In, Out> = (event: In, signal: AbortSignal) => Promise<Out | readonly Out[] | undefined>;

/**
 * `mergeMap` with Weir's guarantees: bounded, and the source commits only once the results are stored. `work` gives
 * one event, several or none. If it throws, its event goes to the dead letters.
 */
export function mapAsync<In extends WeirEvent, Out extends WeirEvent>(
  work: AsyncWork<In, Out>,
  options: MapAsyncOptions = {},
): OperatorFunction<In, Out> {
  const { concurrency = 1, queue: capacity = 10_000 } = options;
  const operate = (input: Observable<In>, stage: Stage): Observable<Out> =>
    new Observable((subscriber) => {
      const waiting = new Denque<[In, Hold]>();
      const abandon = new AbortController();
      // A stage of the helper's own has no wrapper that counts for it.
      const counts = options.stage ? { in: 0, out: 0 } : stage;
      let running = 0;
      let hasEnded = false;

      const perform = async (event: In, held: Hold): Promise<void> => {
        try {
          const results = [(await work(event, abandon.signal)) ?? []].flat() as Out[];
          if (subscriber.closed) return;
          counts.out += results.length;
          if (results.length === 0) stage.drop('no result');
          held.emit(() => results.forEach((result) => subscriber.next(result)));
        } catch (error) {
          if (subscriber.closed) return;
          if (error instanceof WeirError) return subscriber.error(error);
          stage.fail(event, error);
        }
        held.release();
        running--;
        advance();
      };
      const advance = (): void => {
        while (running < concurrency && !subscriber.closed) {
          const next = waiting.shift();
          if (!next) break;
          running++;
          queueMicrotask(() => void perform(...next));
        }
        stage.queued = waiting.length;
        if (running === 0 && hasEnded) subscriber.complete();
      };

      subscriber.add(() => abandon.abort());
      return input.subscribe({
        next(event) {
          counts.in++;
          if (running === concurrency && waiting.length >= capacity && !sourceWaits()) return stage.drop('queue full');
          waiting.push([event, holdInQueue()]);
          advance();
        },
        // The held events are lost with the stream, so the run can't go on.
        error(error) {
          stage.run.fail(error);
          subscriber.error(error);
        },
        complete() {
          hasEnded = true;
          advance();
        },
      });
    });
  return (input) => joinRun((run) => operate(input, options.stage ?? run.addStage('map-async', 'operator')));
}
