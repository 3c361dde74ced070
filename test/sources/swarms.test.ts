import { appendFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { hashOf } from '../support/events.js';
import { startStream } from '../support/streams.js';
import { fileWith } from '../support/weir.js';

it('gives a list again and again, with its changes, and names a bad line once', async () => {
  const path = fileWith('list.txt', `${hashOf(1)}\nno link\n`);
  const run = await startStream({ source: { magnets: { paths: [path], every: '1s' } } });
  await expect.poll(() => run.events).toHaveLength(1);
  appendFileSync(path, hashOf(2));
  await expect.poll(() => run.column('infohash').slice(-2)).toEqual([1, 2].map(hashOf));
  expect(run.letters).toMatchObject([{ subject: 'no link' }]);
});
