import { setImmediate } from 'node:timers/promises';
import { Subject } from 'rxjs';
import { withinRun } from '../../engine/run.js';
import { Run } from '../../engine/run.js';
import { Ticket, under } from '../../engine/ticket.js';
import { VirtualClock } from '../../base/virtual-clock.js';
import { atEnd, scratch } from './scratch.js';

/** A run that keeps its log and dead letters in memory. */
export function testRun(options = {}) {
  const logged = [];
  const letters = [];
  const log = { info: (line) => logged.push(line), warn: (line) => logged.push(line) };
  const deadLetters = { path: 'memory', write: (letter) => letters.push(letter) > 0 };
  return Object.assign(new Run({ data: scratch(), log, deadLetters, ...options }), { logged, letters });
}

/** Feeds one operator by hand, on a virtual clock unless `options` gives another. */
export function drive(operator, options = {}) {
  const run = testRun({ clock: new VirtualClock(), ...options });
  const input = new Subject();
  const state = { out: [], completed: false, error: undefined };
  const subscription = withinRun(run, () =>
    input.pipe(operator).subscribe({
      next: (event) => state.out.push(event),
      error: (error) => (state.error = error),
      complete: () => (state.completed = true),
    }),
  );
  atEnd(() => (subscription.unsubscribe(), run.close()));
  return Object.assign(state, {
    run,
    input,
    subscription,
    stage: run.stages[0],
    /** As a source that can't wait. */
    emit: (...events) => under(new Ticket(), () => events.forEach((event) => input.next(event))),
    /** Under a ticket. The result's `settled` turns true when nothing holds it. */
    deliver(...events) {
      const result = { settled: false };
      const ticket = new Ticket(() => (result.settled = true), { input: 'pipe' });
      ticket.take();
      under(ticket, () => events.forEach((event) => input.next(event)));
      ticket.release();
      return result;
    },
    advance: (ms) => (run.clock.advance(ms), setImmediate()),
  });
}
