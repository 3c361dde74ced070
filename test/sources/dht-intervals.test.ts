import { appendFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { VirtualClock } from '../../base/virtual-clock.js';
import { IntervalsFile } from '../../sources/dht/intervals-file.js';
import { testRun } from '../support/engine.js';
import { scratch } from '../support/scratch.js';

const HOUR = 3_600_000;
const node = (n) => ({ address: `12.0.0.${n}`, port: 6881 });

function setUp() {
  const [data, clock] = [scratch(), new VirtualClock(1e12)];
  const run = testRun({ data, clock });
  const stage = run.addStage('dht', 'source');
  const start = async () => {
    const file = new IntervalsFile(stage);
    const embargoes = await file.load();
    return {
      sample: (n, hours) => (embargoes.impose(node(n), clock.now() + hours * HOUR), file.save()),
      covered: () => [1, 2, 3].filter((n) => embargoes.covers(node(n), clock.now())),
    };
  };
  return { start, clock, run, path: join(data, 'dht/pipeline.intervals') };
}

it('keeps intervals through a kill within a write, and drops those that have passed', async () => {
  const { start, clock, run, path } = setUp();
  const first = await start();
  await first.sample(1, 1);
  await first.sample(2, 6);
  const { size, mode } = statSync(path);
  appendFileSync(path, 'cut');
  clock.advance(2 * HOUR);
  const second = await start();
  expect(second.covered()).toEqual([2]);
  await second.sample(3, 6);
  expect((await start()).covered()).toEqual([2, 3]);
  expect([statSync(path).size, mode & 0o777, run.logged]).toEqual([size, 0o600, []]);
});

it('writes a removed file anew', async () => {
  const { start, path } = setUp();
  const first = await start();
  await first.sample(1, 6);
  rmSync(path);
  await first.sample(2, 6);
  await first.sample(3, 6);
  expect((await start()).covered()).toEqual([1, 2, 3]);
});

it('starts afresh from a damaged file, and says so', async () => {
  const { start, run, path } = setUp();
  await (await start()).sample(1, 6);
  writeFileSync(path, 'something else entirely, and long enough');
  expect((await start()).covered()).toEqual([]);
  expect(run.logged.join()).toContain(`can't read ${path}: it is damaged, or from a newer Weir. Some nodes may be`);
});
