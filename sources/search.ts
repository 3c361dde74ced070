import { z } from 'zod';
import { increasingTime } from '../base/clock.js';
import { defineSource } from '../engine/component.js';
import { MAX_KEYS, repeatQuery } from '../services/repeated-query.js';
import { pollOptions } from '../services/schedule.js';
import { checkFilters, filtersOf, searchOptions, typedOf } from '../services/search-options.js';
import { store } from '../services/store.js';
import { matchingHashes, rowsInOrder } from '../store/search/search.js';

const ROWS_PER_QUERY = 1000;

export const searchSource = defineSource({
  name: 'search',
  summary: 'Repeats a search of the store, and gives a row of the `torrents` view for each new match.',
  delivery:
    'Each torrent once, also across runs. It is remembered once its row is stored, so a crash may repeat the last ' +
    `ones. A search may match up to ${MAX_KEYS.toLocaleString('en')} torrents.`,
  gives: ['row'],
  options: {
    ...searchOptions,
    existing: z.boolean().default(false).describe('Also give the torrents that match when the search is first made'),
    ...pollOptions('1m'),
  },
  example: { text: 'ubuntu server', filters: { min_size: '1GB' } },
  check(options) {
    const problems = checkFilters(options);
    const selects = options.text.trim() || Object.keys(typedOf(options)).some((name) => name !== 'match');
    if (problems.length > 0 || selects) return problems;
    return [{ path: ['text'], message: 'nothing to search for; it needs "text" or "filters"' }];
  },
  async run(options, outlet, stage) {
    const { signal } = outlet;
    const connection = await stage.run.use(store);
    const now = increasingTime(stage.run.clock);
    await repeatQuery<string>(
      {
        ...options,
        noun: 'stored torrents',
        subject: [options.text.trim(), options.files, typedOf(options)],
        // Each poll lists every match, since an imported torrent may be new to the store and yet years old.
        async *read() {
          const hashes: string[] = [];
          for await (const page of matchingHashes(connection, filtersOf(options), signal)) {
            if (hashes.push(...page) > MAX_KEYS) break;
          }
          for (let start = 0; start < hashes.length; start += ROWS_PER_QUERY) {
            yield { items: hashes.slice(start, start + ROWS_PER_QUERY), total: hashes.length };
          }
        },
        keyOf: (hash) => hash,
        async rowsOf(hashes) {
          const torrents = await rowsInOrder(connection, hashes, signal);
          return torrents.map((row) => ({ type: 'row', time: now(), key: row.infohash, fields: { ...row } }));
        },
      },
      outlet,
      stage,
    );
  },
});
