import type { Observer, OperatorFunction } from 'rxjs';
import { z } from 'zod';
import { UsageError } from '../base/errors.js';
import { duration } from '../base/quantities.js';
import type { WeirEvent } from './event.js';
import { flow, link } from './flow.js';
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
 * leaves before it is full after `wait`, when its source waits for it, on a stop and at the end.
 */
export function batch<Event extends WeirEvent>(options: BatchingOptions): OperatorFunction<Event, Event[]> {
  const { data, error } = batchSchema.safeParse(options);
  if (!data) throw new UsageError(`batch.${error.issues[0]?.path.join('.')}: ${error.issues[0]?.message}`);
  return (input) =>
    flow<Event[]>((output, scope) => {
      const { run } = scope;
      let events: Event[] = [];
      let tickets: Ticket[] = [];
      let cancelTimer: (() => void) | undefined;
      const flush = (): void => {
        if (events.length === 0) return;
        const [full, [first, ...others]] = [events, tickets];
        const ticket = first && new JointTicket([first, ...others]);
        [events, tickets] = [[], []];
        cancelTimer?.();
        under(ticket, () => output.next(full));
        if (!output.closed && !run.abandoned.aborted) ticket?.release();
      };
      const receiver: Observer<Event> = {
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
          output.error(cause);
        },
        complete() {
          flush();
          output.complete();
        },
      };
      const linked = link(input, receiver, scope);
      const requests = run.flushRequests.subscribe(flush);
      run.stopped.addEventListener('abort', flush);
      return () => {
        cancelTimer?.();
        run.stopped.removeEventListener('abort', flush);
        requests.unsubscribe();
        linked.unsubscribe();
      };
    });
}
