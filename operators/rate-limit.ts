import type { Observer, OperatorFunction } from 'rxjs';
import TinyQueue from 'tinyqueue';
import { z } from 'zod';
import { defineOperator } from '../engine/component.js';
import { checkFields, keyBy, type WeirEvent } from '../events/index.js';
import { rate } from '../base/quantities.js';
import { TokenBuckets } from '../base/token-bucket.js';
import type { Stage } from '../engine/stage.js';
import { flow, link } from '../engine/flow.js';
import { holdInQueue, type Hold } from '../engine/hold.js';
import { sourceWaits } from '../engine/ticket.js';
import { keepIf } from '../engine/transform.js';

const options = {
  rate: rate.describe('Events that may pass in a period, such as 50/s or 10/m'),
  burst: z
    .int()
    .min(1)
    .optional()
    .describe("Events that may pass at once after a quiet time. Default: one second's worth"),
  by: z.array(z.string()).default([]).describe('Fields whose values each get the rate to themselves'),
  mode: z
    .enum(['wait', 'drop'])
    .default('wait')
    .describe("wait: queue the excess and pace it by the clock. drop: drop it, judging by the events' own time"),
  queue: z
    .int()
    .min(0)
    .max(10_000_000)
    .default(10_000)
    .describe('Events that may wait. Past it live events are shed, and a source that can wait does'),
  queue_per_key: z.int().min(0).optional().describe('How much of the queue one key may take. Default: all'),
  keys: z.int().min(1).max(10_000_000).default(100_000).describe('Keys tracked. Past it the oldest starts afresh'),
};
type Options = z.output<z.ZodObject<typeof options>>;

export const rateLimit = defineOperator({
  name: 'rate-limit',
  summary: 'Limits the rate of events, overall or for each key. The excess waits in a bounded queue, or is dropped.',
  delivery:
    "A waiting event holds its source's commit, and a stop leaves it uncommitted. Live events are lost on a stop, and counted when shed.",
  options,
  example: { rate: '50/s', queue: 10_000 },
  reads: ({ by }) => by,
  check: ({ by }, incoming) => checkFields(by, incoming, (_, index) => ['by', index]),
  create: (options, stage) => (options.mode === 'drop' ? dropExcess(options) : paceExcess(options, stage)),
});

/** The buckets, and how far ahead of the rate the burst lets a key run. */
function bucketsFor({ rate, burst = Math.max(1, Math.floor(rate)), keys }: Options): [TokenBuckets, number] {
  const buckets = new TokenBuckets(rate, { keys });
  // The small excess keeps rounding from costing the burst its last event.
  return [buckets, (burst - 1 + 1e-6) * buckets.intervalMs];
}

/** An event this much older than the last on its key starts another stretch of time, as a second capture may. */
const TIME_JUMP_MS = 60_000;

function dropExcess(options: Options): OperatorFunction<WeirEvent, WeirEvent> {
  const [buckets, aheadMs] = bucketsFor(options);
  return keepIf((event) => {
    const [key, time] = [keyBy(event, options.by) ?? '', event.time / 1000];
    const delay = buckets.delay(time, aheadMs, key);
    if (delay > buckets.intervalMs + TIME_JUMP_MS) buckets.refill(time, key);
    else if (delay > 0) return false;
    buckets.take(time, key);
    return true;
  }, 'over the rate');
}

interface Waiting {
  event: WeirEvent;
  held: Hold;
  key: string;
  due: number;
  order: number;
}

function paceExcess(options: Options, stage: Stage): OperatorFunction<WeirEvent, WeirEvent> {
  const { by, queue: capacity, queue_per_key: capacityPerKey = capacity } = options;
  const { clock } = stage.run;
  return (input) =>
    flow((output, scope) => {
      const [buckets, aheadMs] = bucketsFor(options);
      const queue = new TinyQueue<Waiting>([], (a, b) => a.due - b.due || a.order - b.order);
      const waitingPerKey = new Map<string, number>();
      let cancelTimer: (() => void) | undefined;
      let arrivals = 0;
      let hasEnded = false;

      const releaseDue = (): void => {
        cancelTimer?.();
        for (let next = queue.peek(); next && next.due <= clock.now() && !output.closed; next = queue.peek()) {
          const { event, held, key } = next;
          queue.pop();
          const left = (waitingPerKey.get(key) ?? 1) - 1;
          if (left > 0) waitingPerKey.set(key, left);
          else waitingPerKey.delete(key);
          held.emit(() => output.next(event));
          held.release();
        }
        stage.queued = queue.length;
        const next = queue.peek();
        if (next && !output.closed) cancelTimer = clock.after(Math.ceil(next.due - clock.now()), releaseDue);
        else if (hasEnded) output.complete();
      };

      const receiver: Observer<WeirEvent> = {
        next(event) {
          const [key, now] = [keyBy(event, by) ?? '', clock.now()];
          const [delay, waiting] = [buckets.delay(now, aheadMs, key), waitingPerKey.get(key) ?? 0];
          const mustWait = delay > 0 || waiting > 0;
          const isFull = queue.length >= capacity || waiting >= capacityPerKey;
          if (mustWait && isFull && !sourceWaits()) return stage.drop('queue full');
          buckets.take(now, key);
          if (!mustWait) return output.next(event);
          const entry = { event, held: holdInQueue(), key, due: now + delay, order: arrivals++ };
          queue.push(entry);
          waitingPerKey.set(key, waiting + 1);
          stage.queued = queue.length;
          if (queue.peek() === entry) releaseDue();
        },
        error: (error) => output.error(error),
        complete() {
          hasEnded = true;
          releaseDue();
        },
      };
      const linked = link(input, receiver, scope);
      linked.add(() => cancelTimer?.());
      return linked;
    });
}
