import { expect, it, vi } from 'vitest';
import { loadReport } from '../../store/reports.js';
import { Summaries } from '../../web/summaries.js';

it('runs one report at a time, shares its answer, and falls back on the previous one', async () => {
  const asked = [];
  const summaries = new Summaries({
    async *query() {
      yield Buffer.from(JSON.stringify(await new Promise((answer) => asked.push(answer))));
    },
  });
  const [sizes, levels] = ['sizes', 'levels'].map(loadReport);
  vi.useFakeTimers({ toFake: ['setTimeout', 'performance'] });
  const shared = [summaries.rows(sizes), summaries.rows(sizes)];
  summaries.rows(levels);
  expect(await summaries.rowsWithin(1, sizes)).toBeUndefined();
  expect(asked).toHaveLength(1);

  vi.advanceTimersByTime(1000);
  asked[0]({ n: 1 });
  expect(await Promise.all(shared)).toEqual([[{ n: 1 }], [{ n: 1 }]]);
  vi.advanceTimersByTime(29_000);
  expect(summaries.rows(sizes)).toBe(shared[0]);
  vi.advanceTimersByTime(1000);
  expect(summaries.rows(sizes)).not.toBe(shared[0]);
  expect(await summaries.rowsWithin(1, sizes)).toEqual([{ n: 1 }]);
  vi.useRealTimers();
});
