import { z } from 'zod';
import { sleep } from '../base/clock.js';
import { duration, rate } from '../base/quantities.js';
import { RecentKeys } from '../base/recent-keys.js';
import { defineSource } from '../engine/component.js';
import { store } from '../services/store.js';
import { dueForScrape, LOOKS_KEPT_MS } from '../store/torrents/looked-at.js';

const POLL_MS = 5000;
/** Of more torrents than this, those that were looked at longest ago wait. */
const MOST_FOLLOWED = 10_000;

export const lookedAt = defineSource({
  name: 'looked-at',
  summary: 'Gives the torrents that people have opened or searched for on the server, again and again, for scrape.',
  delivery: 'Live. A torrent that is shed, or for which no node answers, comes again after `every`.',
  gives: ['magnet'],
  options: {
    every: duration
      .pipe(z.number().min(1000, 'expected at least 1s'))
      .prefault('1h')
      .describe('How old an estimate may get before the torrent is given again'),
    within: duration
      .pipe(z.number().max(LOOKS_KEPT_MS, 'expected at most 3d, since older looks are forgotten'))
      .prefault('1d')
      .describe('How long after the last look that goes on, up to 3d'),
    rate: rate.prefault('12/m').describe('The most torrents to give. Those looked at last come first'),
  },
  example: { every: '30m', within: '2d' },
  async run({ every, within, rate: perSecond }, outlet, stage) {
    const { clock } = stage.run;
    const connection = await stage.run.use(store);
    const given = new RecentKeys<true>(MOST_FOLLOWED, every);
    const perPoll = Math.ceil((perSecond * POLL_MS) / 1000);
    for (;;) {
      // The pause comes first, so that a `dht` source has started by then, and scrape uses its nodes and its limits.
      await sleep(clock, (perPoll / perSecond) * 1000, outlet.signal);
      if (outlet.signal.aborted) return;
      const now = clock.now();
      const due = await dueForScrape(connection, {
        lookedSince: now - within,
        scrapedBefore: now - every,
        limit: MOST_FOLLOWED,
      });
      for (const infohash of due.filter((hash) => !given.get(hash, now)).slice(0, perPoll)) {
        given.set(infohash, true, now);
        outlet.emit({ type: 'magnet', time: Math.floor(now * 1000), infohash, place: stage.id, peers: [] });
      }
    }
  },
});
