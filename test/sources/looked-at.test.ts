import { tap } from 'rxjs';
import { expect, it } from 'vitest';
import { VirtualClock } from '../../base/virtual-clock.js';
import { withinRun } from '../../engine/run.js';
import { lookedAt } from '../../sources/looked-at.js';
import { insertRows } from '../../store/connection/connection.js';
import { testRun } from '../support/engine.js';
import { hashOf } from '../support/events.js';
import { scratch } from '../support/scratch.js';
import { testStore } from '../support/stored.js';
import { describeWithLibtorrent, startSwarm } from '../support/swarm.js';
import { set } from '../support/weir.js';
import { serving } from '../web/site.js';

const MINUTE = 60_000;

it('gives what was looked at last first, at its rate, and again while the look lasts', async () => {
  const { connection, data, add } = await testStore();
  const started = Date.now();
  const look = (n, minutesAgo) => [hashOf(n), Math.floor((started - minutesAgo * MINUTE) / 1000)];
  await insertRows(connection, '_looked_at', ['infohash', 'time'], [look(1, 7), look(2, 0.5), look(3, 1), look(4, 11)]);
  await add([{ type: 'swarm', time: (started - 1000) * 1000, infohash: hashOf(3), seeders: 1, leechers: 0 }]);

  const [clock, given] = [new VirtualClock(started), []];
  const run = testRun({ clock, data });
  const note = ({ infohash }) => given.push([(clock.now() - started) / MINUTE, infohash]);
  const ended = withinRun(run, () =>
    run.execute(lookedAt({ every: '5m', within: '10m', rate: '1/m' }).pipe(tap(note))),
  );
  for (let minute = 0; minute < 12; minute++) {
    await expect.poll(() => clock.untilNext(), { interval: 5 }).toBe(MINUTE);
    clock.advance(MINUTE);
  }
  run.stop();
  await ended;
  expect(given).toEqual([
    [1, hashOf(2)],
    [2, hashOf(1)],
    [5, hashOf(3)],
    [6, hashOf(2)],
  ]);
});

describeWithLibtorrent('a crawl with rescrape', () => {
  it('estimates the swarm of the torrent that is opened, and of no other', async () => {
    const { bootstrap } = await startSwarm({ nodes: 8, torrents: 2 });
    const params = { bootstrap: bootstrap[0], host: '127.0.0.1', port: 0, allow_private: true, ids: 'neighbour' };
    const run = await serving([
      'run',
      'dht',
      ...set({ ...params, rescrape: true }),
      '--serve',
      '0',
      '--data',
      scratch(),
    ]);
    const json = async (path) => (await fetch(`${run.url}/api/v1${path}`)).json();
    const seeders = async () => (await json('/search')).torrents.map((torrent) => torrent.seeders);
    await expect.poll(seeders, { interval: 1000 }).toEqual([null, null]);
    await json(`/torrents/${(await json('/search')).torrents[0].infohash}`);
    await expect.poll(seeders, { interval: 1000 }).toEqual([1, null]);
    expect((await run.stop()).code).toBe(0);
  });
});
