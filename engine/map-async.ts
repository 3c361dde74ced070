import Denque from 'denque';
import type { Observable, OperatorFunction } from 'rxjs';
import { joinRun } from './ambient.js';
import { WeirError } from '../base/errors.js';
import { sizeOf, type WeirEvent } from './event.js';
import { Inlet } from './flow/inlet.js';
import { emitting } from './flow/outflow.js';
import { scopeIn } from './flow/scope.js';
import { holdInQueue, type Hold } from './hold.js';
import type { Run } from './run.js';
import type { Stage } from './stage.js';
import { sourceWaits } from './ticket.js';

export interface MapAsyncOptions<In = never, Out = never> {
  /** Calls in flight at once. Results leave in the order that they finish. Default 1. */
  concurrency?: number;
  /** Events that may wait for a call. Past it, a source that can wait does, and other events are shed. Default 10,000. */
  queue?: number;
  /** Live events are also shed while those that wait take this many bytes. Default: no such limit. */
  queueBytes?: number;
  /** Inside a component, its stage: drops and failures are then counted there. */
  stage?: Stage;
  /** Tried first while no call is in flight. Its result, if it gives one, leaves at once and `work` is not called. */
  shortcut?(event: In): Out | undefined;
}

export type AsyncWork<In, Out> = (event: In, signal: AbortSignal) => Promise<Out | readonly Out[] | undefined>;

/**
 * `mergeMap` with Weir's guarantees: bounded, and the source commits only once the results are stored. `work` gives
 * one event, several or none. If it throws, its event goes to the dead letters, or after `batch` each of the batch's.
 */
export function mapAsync<In extends WeirEvent | readonly WeirEvent[], Out extends WeirEvent>(
  work: AsyncWork<In, Out>,
  options: MapAsyncOptions<In, Out> = {},
): OperatorFunction<In, Out> {
  const { concurrency = 1, queue: capacity = 10_000, queueBytes = Infinity } = options;
  const bytesOf = (input: In): number =>
    queueBytes === Infinity ? 0 : eventsIn(input).reduce((sum, event) => sum + sizeOf(event), 0);
  const operate = (input: Observable<In>, stage: Stage, run: Run): Observable<Out> =>
    emitting((outflow) => {
      const waiting = new Denque<[In, Hold]>();
      const abandon = new AbortController();
      // Inside a component, the component's stage already counts what enters and leaves.
      const counts = options.stage ? { in: 0, out: 0 } : stage;
      let running = 0;
      let waitingBytes = 0;
      let hasEnded = false;

      const fail = (event: In, error: unknown): void => {
        if (error instanceof WeirError) outflow.error(error);
        else for (const each of eventsIn(event)) stage.fail(each, error);
      };
      const perform = async (event: In, held: Hold): Promise<void> => {
        try {
          const results = [(await work(event, abandon.signal)) ?? []].flat() as Out[];
          if (outflow.closed) return;
          counts.out += results.length;
          if (results.length === 0) stage.drop('no result', eventsIn(event).length);
          held.emit(() => results.forEach((result) => outflow.next(result)));
          if (outflow.closed) return;
        } catch (error) {
          if (outflow.closed) return;
          fail(event, error);
          if (outflow.closed) return;
        }
        held.release();
        running--;
        advance();
      };
      const advance = (): void => {
        while (running < concurrency && !outflow.closed) {
          const next = waiting.shift();
          if (!next) break;
          running++;
          waitingBytes -= bytesOf(next[0]);
          queueMicrotask(() => void perform(...next));
        }
        stage.queued = waiting.length;
        if (running === 0 && hasEnded) outflow.complete();
      };

      const tookShortcut = (event: In): boolean => {
        try {
          const result = options.shortcut?.(event);
          if (!result) return false;
          counts.out++;
          outflow.next(result);
        } catch (error) {
          fail(event, error);
        }
        return true;
      };

      const inlet = Inlet.open(scopeIn(run), stage.id, input, {
        next(event) {
          counts.in += eventsIn(event).length;
          if (running === 0 && tookShortcut(event)) return;
          const isFull = waiting.length >= capacity || waitingBytes >= queueBytes;
          if (running === concurrency && isFull && !sourceWaits())
            return stage.drop('queue full', eventsIn(event).length);
          waiting.push([event, holdInQueue()]);
          waitingBytes += bytesOf(event);
          advance();
        },
        // The held events are lost with the stream, so the run can't go on.
        error(error: unknown) {
          stage.run.fail(error);
          outflow.error(error);
        },
        complete() {
          hasEnded = true;
          advance();
        },
      });
      return () => {
        abandon.abort();
        inlet.unsubscribe();
      };
    });
  return (input) => joinRun((run) => operate(input, options.stage ?? run.addStage('map-async', 'operator'), run));
}

const eventsIn = (input: WeirEvent | readonly WeirEvent[]): readonly WeirEvent[] => ('type' in input ? [input] : input);
