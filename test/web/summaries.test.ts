import { expect, it, vi } from 'vitest';
import { shippedReport } from '../../store/reports/catalogue.js';
import { createApp } from '../../web/app.js';
import { Summaries } from '../../web/summaries.js';
import { scratch } from '../support/scratch.js';

const NO_ROWS = '["range","torrents"]\n["String","UInt64"]\n';
const ONE_ROW = `${NO_ROWS}["small","1"]\n`;

it('runs one report at a time, shares its answer, and falls back on the previous one', async () => {
  const asked = [];
  const summaries = new Summaries({
    connection: {
      async *query() {
        yield Buffer.from(await new Promise((answer) => asked.push(answer)));
      },
    },
  });
  const [sizes, categories] = ['sizes', 'categories'].map(shippedReport);
  vi.useFakeTimers({ toFake: ['setTimeout', 'Date'] });
  const shared = [summaries.of(sizes), summaries.of(sizes)];
  summaries.of(categories);
  expect(await summaries.within(1, sizes)).toBeUndefined();
  expect(asked).toHaveLength(1);

  vi.advanceTimersByTime(1000);
  asked[0](ONE_ROW);
  expect(await Promise.all(shared)).toMatchObject([{ rows: [['small', '1']] }, { rows: [['small', '1']] }]);
  vi.advanceTimersByTime(29_000);
  expect(await summaries.of(sizes)).toBe(await shared[0]);
  vi.advanceTimersByTime(1000);
  expect(await summaries.within(1, sizes)).toMatchObject({
    rows: [['small', '1']],
    countedAt: Date.now() - 31_000,
    isOutdated: true,
  });
  vi.useRealTimers();
});

it('never passes off an earlier "no data" as the present', async () => {
  let answer = async () => NO_ROWS;
  const connection = {
    async *query({ sql }) {
      if (sql.includes('total_rows')) yield Buffer.from('{"name":"_torrents"}\n');
      if (sql.includes(shippedReport('sizes').query)) yield Buffer.from(await answer());
    },
  };
  const app = createApp({ connection, log: console, location: { data: scratch(), clickhouse: 'http://localhost' } });
  const page = async (path) => (await app.request(path, { headers: { host: 'localhost' } })).text();

  // A slow empty answer is not kept.
  answer = () => new Promise((done) => setTimeout(done, 300, NO_ROWS));
  expect(await page('/reports/sizes')).toContain('No data');
  answer = async () => ONE_ROW;
  expect(await page('/reports/sizes')).not.toContain('No data');

  answer = () => new Promise(() => undefined);
  expect(await page('/reports')).toMatch(/Still counting. As of \d+ s ago/);
});
