import { expect, it, vi } from 'vitest';
import { loadReport } from '../../store/reports.js';
import { createApp } from '../../web/app.js';
import { Summaries } from '../../web/summaries.js';

it('runs one report at a time, shares its answer, and falls back on the previous one', async () => {
  const asked = [];
  const summaries = new Summaries({
    async *query() {
      yield Buffer.from(JSON.stringify(await new Promise((answer) => asked.push(answer))));
    },
  });
  const [sizes, levels] = ['sizes', 'levels'].map(loadReport);
  vi.useFakeTimers({ toFake: ['setTimeout', 'Date'] });
  const shared = [summaries.of(sizes), summaries.of(sizes)];
  summaries.of(levels);
  expect(await summaries.within(1, sizes)).toBeUndefined();
  expect(asked).toHaveLength(1);

  vi.advanceTimersByTime(1000);
  asked[0]({ n: 1 });
  expect(await Promise.all(shared)).toMatchObject([{ rows: [{ n: 1 }] }, { rows: [{ n: 1 }] }]);
  vi.advanceTimersByTime(29_000);
  expect(summaries.of(sizes)).toBe(shared[0]);
  vi.advanceTimersByTime(1000);
  expect(summaries.of(sizes)).not.toBe(shared[0]);
  expect(await summaries.within(1, sizes)).toEqual({
    rows: [{ n: 1 }],
    countedAt: Date.now() - 31_000,
    isOutdated: true,
  });
  vi.useRealTimers();
});

it('never passes off an earlier "no data" as the present', async () => {
  let answer = async () => '';
  const connection = {
    async *query() {
      yield Buffer.from(await answer());
    },
  };
  const app = createApp({ connection, log: console });
  const page = async (path) => (await app.request(path, { headers: { host: 'localhost' } })).text();
  expect(await page('/reports')).toContain('No data yet');

  // A slow empty answer is not kept.
  answer = () => new Promise((done) => setTimeout(done, 300, ''));
  expect(await page('/reports/sizes')).toContain('No data yet');
  answer = async () => '{"range":"small","torrents":1}';
  expect(await page('/reports/sizes')).not.toContain('No data yet');

  answer = () => new Promise(() => undefined);
  const busy = await page('/reports');
  expect(busy).not.toContain('No data yet');
  expect(busy).toMatch(/Still counting. There was no data \d+ s ago/);
  expect(busy).toMatch(/Still counting. As of \d+ s ago/);
});
