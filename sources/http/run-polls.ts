import { WeirError } from '../../base/errors.js';
import type { Outlet } from '../../engine/source.js';
import type { Stage } from '../../engine/stage.js';
import type { Row } from '../../events/index.js';
import { Given } from '../../services/given.js';
import type { HttpOptions } from './options.js';
import { openPages } from './pages.js';
import { Poller, type Mark } from './poller.js';

/** Polls the site on its schedule, or goes through the polls in a recording. */
export async function runPolls(options: HttpOptions, outlet: Outlet<Row>, stage: Stage): Promise<void> {
  const { url, items, key, script, fields, stop_at_end } = options;
  const pages = await openPages(options, stage, outlet.signal);
  try {
    // Without a key, other fields make other items.
    const subject = [url.reveal(), items, key, ...(script ? [script] : []), ...(fields && !key ? [fields] : [])];
    const given = pages.isRecording ? new Given<Mark>() : await Given.open<Mark>(stage, subject);
    const poller = new Poller(options, pages, given, outlet, stage);
    let problem: string | undefined;
    stage.alerts.set('poll', () => (problem ? { problem, remedy: 'It is asked again at the next poll.' } : undefined));
    while (!(await pages.polls.next()).done) {
      const failure = await poller.poll();
      if (outlet.signal.aborted) break;
      problem = failure && `can't read from ${String(url)}: ${failure}`;
      // A URL that has never worked is most likely a mistake. Later it is a bad moment of the server's.
      if (problem && (!poller.hasWorked || (stop_at_end && !pages.isRecording))) {
        throw new WeirError(`${stage.id}: ${problem}`);
      }
      if (problem) stage.warn(problem);
    }
    await outlet.settled();
  } finally {
    await pages.close();
  }
}
