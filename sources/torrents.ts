import { z } from 'zod';
import { defineSource } from '../engine/component.js';
import type { StoredTorrent } from '../events/index.js';
import { openPosition } from '../services/position.js';
import { checkFilters, filtersOf, searchOptions } from '../services/search-options.js';
import { store } from '../services/store.js';
import { hashesInOrder } from '../store/search/in-hash-order.js';
import { storedCopies, withFiles, type StoredCopy } from '../store/torrents/stored.js';

/** Small enough that a stop repeats little of a slow pipeline's work. */
const TORRENTS_PER_DELIVERY = 100;

/** How far a run that was stopped had come. */
interface Position {
  after: string;
  /** Another pipeline has yet to see the torrents before it. */
  pipeline: string;
}

export const torrentsSource = defineSource({
  name: 'torrents',
  summary: 'Gives the stored torrents, whole. Written back, they keep their dates and gain their added fields.',
  delivery:
    'At least once. After a stop, the same pipeline goes on from the last commit. A changed one, and any run after ' +
    'a whole one, starts from the first torrent.',
  gives: ['stored-torrent'],
  options: {
    ...searchOptions,
    resume: z.boolean().default(true).describe('Go on where a stopped run of the same pipeline ended'),
  },
  example: { filters: { content: 'movie', min_size: '1GB' } },
  check: checkFilters,
  async run(options, outlet, stage) {
    const { signal } = outlet;
    const connection = await stage.run.use(store);
    const position = await openPosition<Position | null>(stage);
    const pipeline = JSON.stringify([stage.run.settings.fingerprint, options]);
    const after = options.resume && position.value?.pipeline === pipeline ? position.value.after : '';
    if (after) stage.info(`going on after ${after}, where the last run was stopped; "resume: false" starts over`);
    const progress = (stage.progress = { done: 0, total: 0 });
    let leftOut = 0;
    // Private ones are listed too, so that the run can say how many it left out.
    const pages = hashesInOrder(connection, { ...filtersOf(options), isPublic: false }, after, signal);
    for await (const { hashes, total } of pages) {
      const copies = [...(await storedCopies(connection, hashes)).values()];
      const wanted = copies.filter((copy) => options.private || !copy.private);
      leftOut += copies.length - wanted.length;
      progress.total = total - leftOut;
      for await (const batch of withFiles(connection, wanted)) {
        while (batch.length > 0) {
          if (signal.aborted) return;
          const events = batch.splice(0, TORRENTS_PER_DELIVERY).map(eventOf);
          const reached = { after: events.at(-1)?.infohash ?? '', pipeline };
          progress.done += events.length;
          await outlet.deliver(events, () => position.save(reached));
        }
      }
    }
    if (signal.aborted) return;
    if (leftOut > 0)
      stage.info(`left out private torrents: ${leftOut.toLocaleString('en')}. "private: true" gives them`);
    await outlet.deliver([], () => position.save(null));
    await outlet.settled();
  },
});

function eventOf(copy: StoredCopy & Pick<StoredTorrent, 'files'>): StoredTorrent {
  const { time, infohash, infohash_v2, name, raw_name, comment, content, size, files } = copy;
  const event: StoredTorrent = {
    type: 'torrent',
    time,
    infohash,
    name,
    files,
    fields: copy.totals.fields,
    stored: true,
  };
  if (size !== null) event.size = size;
  if (infohash_v2) event.infohash_v2 = infohash_v2;
  if (raw_name) event.raw_name = raw_name;
  if (comment) event.comment = comment;
  if (content) event.content = content;
  if (copy.private) event.private = true;
  if (copy.verified) event.verified = true;
  return event;
}
