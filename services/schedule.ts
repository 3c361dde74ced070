import { Cron } from 'croner';
import { z } from 'zod';
import { LONGEST_TIMER_MS, sleep, type Clock } from '../base/clock.js';
import { causeOf } from '../base/errors.js';
import { duration } from '../base/quantities.js';
import type { OptionProblem } from '../engine/component.js';

/** A timer doesn't count the time that a machine sleeps, so a long wait looks at the clock this often. */
const LONGEST_SLEEP_MS = 60_000;

export interface Schedule {
  every?: number | undefined;
  cron?: string | undefined;
  timezone?: string | undefined;
  stop_at_end?: boolean | undefined;
}

export const pause = duration.refine((ms) => ms >= 1000, 'expected at least 1s');

interface PollOptions {
  every: z.ZodPrefault<typeof pause>;
  stop_at_end: z.ZodDefault<z.ZodBoolean>;
}

/** The options of a source that polls. */
export const pollOptions = (usualPause: string): PollOptions => ({
  every: pause.prefault(usualPause).describe('The pause between two polls'),
  stop_at_end: z.boolean().default(false).describe('Poll once and end, as under cron'),
});

export function checkSchedule({ every, cron, timezone }: Schedule): OptionProblem[] {
  if (cron === undefined) return [];
  if (every !== undefined) return [{ path: ['cron'], message: 'give either "every" or "cron"' }];
  try {
    new Intl.DateTimeFormat('en', { timeZone: timezone });
  } catch {
    return [{ path: ['timezone'], message: `"${timezone}" is no time zone; expected one such as Europe/Berlin` }];
  }
  try {
    return nextTime(cron, timezone, Date.now()) < Infinity
      ? []
      : [{ path: ['cron'], message: 'that time never comes' }];
  } catch (error) {
    const cause = causeOf(error).replace(/^CronPattern: /, '');
    return [{ path: ['cron'], message: `expected minute, hour, day, month and weekday, as in "0 9 * * *": ${cause}` }];
  }
}

/**
 * Yields the time whenever a round is due, and ends after the first if there is no schedule. `last` is when an earlier run did
 * its last round: the times of `cron` that were missed since are made up for with one.
 */
export async function* rounds(
  { every, cron, timezone, stop_at_end }: Schedule,
  clock: Clock,
  signal: AbortSignal,
  last = clock.now(),
): AsyncGenerator<number> {
  for (;;) {
    const due = cron === undefined || stop_at_end ? -Infinity : nextTime(cron, timezone, Math.min(last, clock.now()));
    while (clock.now() < due && !signal.aborted)
      await sleep(clock, Math.min(due - clock.now(), LONGEST_SLEEP_MS), signal);
    if (signal.aborted) return;
    yield (last = clock.now());
    if (stop_at_end || (every ?? cron) === undefined) return;
    for (let left = every ?? 0; left > 0; left -= LONGEST_TIMER_MS) await sleep(clock, left, signal);
  }
}

function nextTime(cron: string, timezone = 'UTC', after: number): number {
  return new Cron(cron, { timezone }).nextRun(new Date(after))?.getTime() ?? Infinity;
}
