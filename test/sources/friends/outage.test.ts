import { expect, it } from 'vitest';
import { crawl, skippingClock } from '../../support/crawl.js';
import { profile, SELECTORS, serve } from '../../support/friend-site.js';
import { scratch } from '../../support/scratch.js';

const NAMES = [...'bcdefghi'];

/** A root and 8 friends. `fault(name, send, response)` may answer in the site's place. `seen` has what the run showed then. */
async function crawlWith(fault, options = {}, earlier = {}) {
  const seen = [];
  let stage;
  const site = earlier.site ?? { data: scratch() };
  site.handle = ({ path }, send, response) => {
    const name = path.slice(1);
    if (name === 'robots.txt') return send(404);
    const alerts = [...(stage?.alerts.values() ?? [])].flatMap((read) => read() ?? []);
    if (alerts.length > 0) seen.push({ ...alerts[0], done: stage.progress.done, failed: stage.failed });
    if (!fault(name, send, response)) send(200, profile(name === 'a' ? NAMES : ['a']));
  };
  site.server ??= await serve((...request) => site.handle(...request));
  const given = { url: `${site.server.origin}/{user}`, root: 'a', ...SELECTORS, timeout: '30d', ...options };
  const clock = skippingClock();
  const result = await crawl(given, { data: site.data, clock }, (_, run) => ([stage] = run.stages));
  return { ...result, seen, site, progress: stage.progress };
}

/** From the list of `e` on, so many requests fail. */
function outage(requests, fail) {
  let hasBegun = false;
  return (name, send, response) => (hasBegun ||= name === 'e') && requests-- > 0 && (fail(send, response), true);
}

it.each([
  ['status 503', (send) => send(503)],
  ['other side closed', (_, response) => response.destroy()],
  ['status 400', (send) => send(400)],
])('waits for a site that is lost to %s, says why, and fails nobody', async (cause, fail) => {
  const { statuses, seen, log, progress } = await crawlWith(outage(20, fail));
  expect([new Set(Object.values(statuses)), progress]).toEqual([new Set(['fetched']), { done: 9, total: 9 }]);
  expect(seen.length).toBeGreaterThan(10);
  for (const alert of seen) {
    expect(alert).toEqual({
      problem: expect.stringContaining(`no longer answers (${cause})`),
      remedy: expect.stringContaining('The crawl waits'),
      ...{ stopsWork: true, done: 4, failed: 0 },
    });
  }
  expect(log).toContain('answers again');
});

it('does so for several requests at once', async () => {
  const { statuses } = await crawlWith(
    outage(40, (send) => send(502)),
    { concurrency: 4 },
  );
  expect(Object.values(statuses)).toEqual(Array(9).fill('fetched'));
});

it('is not ready while the site says that it is out of order', async () => {
  const site = await serve(({ path }, send) =>
    path === '/b' ? send(503, '', { 'retry-after': '3600' }) : send(200, profile(['b'])),
  );
  let run;
  const ended = crawl({ url: `${site.origin}/{user}`, root: 'a', ...SELECTORS, delay: 0 }, {}, (_, own) => (run = own));
  await expect.poll(() => run?.stages[0].alerts.get('site resting')?.()).toMatchObject({ stopsWork: true });
  run.stop();
  expect((await ended).log).toContain('lists that remain: 1 of 2 (1 not read yet)');
});

it('ends after max_outage with what remains, and waits again in a resumed run', async () => {
  const first = await crawlWith(
    outage(Infinity, (send) => send(503)),
    { max_outage: '10m' },
  );
  expect(first.error.message).toMatch(/no longer answers \(status 503\), and max_outage has passed/);
  expect(first.log).toContain('lists that remain: 5 of 9 (5 not read yet)');
  const second = await crawlWith(
    outage(9, (send) => send(503)),
    {},
    first,
  );
  expect([second.log, Object.values(second.statuses)]).toEqual([
    expect.stringContaining('answers again'),
    Array(9).fill('fetched'),
  ]);
});

it('does not count failed users as done', async () => {
  const { progress, seen, run } = await crawlWith((name, send) => name >= 'e' && (send(500), true), { retries: 0 });
  expect([progress, seen]).toEqual([{ done: 4, total: 9 }, []]);
  expect(run.stages[0].remainder.problem).toBe('lists that remain: 5 of 9 (5 failed)');
});
