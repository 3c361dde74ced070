import { readFileSync } from 'node:fs';
import { filter } from 'rxjs';
import { parse } from 'yaml';
import { systemClock } from '../../base/clock.js';
import { withHolds } from '../../engine/flow.js';
import { withinRun } from '../../engine/run.js';
import { friends } from '../../sources/friends.js';
import { testRun } from './engine.js';
import { summary } from './friend-site.js';

/** Runs the friends source by itself. `users` has each one's last event, and `error` what ended the run. */
export async function crawl(options, settings = {}, onEvent = () => {}) {
  const run = testRun({ restartsPerHour: 0, ...settings });
  const events = [];
  const source = friends(options).pipe(withHolds(filter((event) => (events.push(event), onEvent(event, run), false))));
  const error = await withinRun(run, () => run.execute(source)).catch((cause) => cause);
  const users = [...new Map(events.filter(({ type }) => type === 'user').map((user) => [user.name, user])).values()];
  return {
    run,
    events,
    users,
    error,
    lines: summary(users),
    statuses: Object.fromEntries(users.map(({ name, status }) => [name, status])),
    log: run.logged.join('\n'),
  };
}

/** Events without what differs from run to run. */
export const timeless = (events) => events.map((event) => ({ ...event, time: 0, crawl: '' }));

/** Skips through every wait but a time-out of 30d, and stands still otherwise. */
export function skippingClock() {
  let time = Date.UTC(2026, 0);
  return {
    now: () => time,
    after(ms, action) {
      if (ms >= 30 * 86_400_000) return () => {};
      const due = time + ms;
      return systemClock.after(0, () => ((time = Math.max(time, due)), action()));
    },
  };
}

/** The options that a shipped pipeline gives its source. */
export function optionsOf(pipeline, given) {
  const file = parse(readFileSync(new URL(`../../pipelines/${pipeline}.yaml`, import.meta.url), 'utf8'));
  const params = { ...file.params, ...given };
  const filled = (value) => {
    const [, whole] = /^\$\{(\w+)\}$/.exec(value) ?? [];
    return whole ? (params[whole] ?? undefined) : (value.replace?.(/\$\{(\w+)\}/g, (_, name) => params[name]) ?? value);
  };
  return Object.fromEntries(
    Object.entries(file.streams.graph.source.friends).map(([name, one]) => [name, filled(one)]),
  );
}
