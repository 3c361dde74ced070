import { filter } from 'rxjs';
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
