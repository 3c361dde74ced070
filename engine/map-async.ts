import Denque from 'denque';
import type { Observer, OperatorFunction } from 'rxjs';
import { sizeOf, type WeirEvent } from './event.js';
import { flow, link } from './flow.js';
import { holdInQueue, type Hold } from './hold.js';
import type { Stage } from './stage.js';
import { sourceWaits } from './ticket.js';
import { eventsIn, failInput, type Input } from './transform.js';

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
export function mapAsync<In extends Input, Out extends WeirEvent>(
  work: AsyncWork<In, Out>,
  options: MapAsyncOptions<In, Out> = {},
): OperatorFunction<In, Out> {
  const { concurrency = 1, queue: capacity = 10_000, queueBytes = Infinity } = options;
  const bytesOf = (input: In): number =>
    queueBytes === Infinity ? 0 : eventsIn(input).reduce((sum, event) => sum + sizeOf(event), 0);
  return (input) =>
    flow((output, scope) => {
      const stage = options.stage ?? scope.run.addStage('map-async', 'operator');
      const waiting = new Denque<[In, Hold]>();
      const abandon = new AbortController();
      // Inside a component, the component's stage already counts what enters and leaves.
      const counts = options.stage ? { in: 0, out: 0 } : stage;
      let running = 0;
      let waitingBytes = 0;
      let hasEnded = false;

      const perform = async (event: In, held: Hold): Promise<void> => {
        try {
          const results = [(await work(event, abandon.signal)) ?? []].flat() as Out[];
          if (output.closed) return;
          counts.out += results.length;
          if (results.length === 0) stage.drop('no result', eventsIn(event).length);
          held.emit(() => results.forEach((result) => output.next(result)));
          if (output.closed) return;
        } catch (error) {
          if (output.closed) return;
          failInput(event, error, stage, output);
          if (output.closed) return;
        }
        held.release();
        running--;
        advance();
      };
      const advance = (): void => {
        while (running < concurrency && !output.closed) {
          const next = waiting.shift();
          if (!next) break;
          running++;
          waitingBytes -= bytesOf(next[0]);
          queueMicrotask(() => void perform(...next));
        }
        stage.queued = waiting.length;
        if (running === 0 && hasEnded) output.complete();
      };

      const tookShortcut = (event: In): boolean => {
        try {
          const result = options.shortcut?.(event);
          if (!result) return false;
          counts.out++;
          output.next(result);
        } catch (error) {
          failInput(event, error, stage, output);
        }
        return true;
      };

      const receiver: Observer<In> = {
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
          output.error(error);
        },
        complete() {
          hasEnded = true;
          advance();
        },
      };
      const linked = link(input, receiver, scope);
      return () => {
        abandon.abort();
        linked.unsubscribe();
      };
    });
}
