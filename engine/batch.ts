import type { OperatorFunction } from 'rxjs';
import { z } from 'zod';
import { UsageError } from '../base/errors.js';
import { duration } from '../base/quantities.js';
import { joinRun } from './ambient.js';
import type { WeirEvent } from './event.js';
import { Inlet } from './flow/inlet.js';
import { emitting } from './flow/outflow.js';
import { scopeIn } from './flow/scope.js';
import { currentTicket, JointTicket, under, type Ticket } from './ticket.js';

const batchSchema = z.strictObject({
  /** The most events in one batch. */
  size: z.int().min(1).max(1_000_000),
  /** How long the first of them may wait, such as '200ms'. Default 1s. */
  wait: duration.prefault('1s'),
});
export type BatchingOptions = z.input<typeof batchSchema>;

/**
 * `bufferCount` with Weir's guarantees: its source commits an event only once the batch's results are stored. A batch
 * leaves before it is full after `wait`, when its source has no more room, on a stop and at the end.
 */
export function batch<Event extends WeirEvent>(options: BatchingOptions): OperatorFunction<Event, Event[]> {
  const { data, error } = batchSchema.safeParse(options);
  if (!data) throw new UsageError(`batch.${error.issues[0]?.path.join('.')}: ${error.issues[0]?.message}`);
  return (input) =>
    joinRun((run) =>
      emitting<Event[]>((outflow) => {
        let events: Event[] = [];
        let tickets: Ticket[] = [];
        let cancelTimer: (() => void) | undefined;
        const flush = (): void => {
          if (events.length === 0) return;
          const [full, ticket] = [events, tickets.length > 0 ? new JointTicket(tickets) : undefined];
          [events, tickets] = [[], []];
          cancelTimer?.();
          under(ticket, () => outflow.next(full));
          if (!outflow.closed && !run.abandoned.aborted) ticket?.release();
        };
        const inlet = Inlet.open(scopeIn(run), 'batch', input, {
          next(event) {
            const ticket = currentTicket();
            if (ticket && tickets.at(-1) !== ticket) {
              ticket.take();
              tickets.push(ticket);
            }
            if (events.push(event) === 1) cancelTimer = run.clock.after(data.wait, flush);
            if (events.length >= data.size) flush();
          },
          error(cause: unknown) {
            run.fail(cause);
            outflow.error(cause);
          },
          complete() {
            flush();
            outflow.complete();
          },
        });
        const requests = run.flushRequests.subscribe(flush);
        run.stopped.addEventListener('abort', flush);
        return () => {
          cancelTimer?.();
          run.stopped.removeEventListener('abort', flush);
          requests.unsubscribe();
          inlet.unsubscribe();
        };
      }),
    );
}
