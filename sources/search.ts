import { z } from 'zod';
import { increasingTime, sleep } from '../base/clock.js';
import { WeirError } from '../base/errors.js';
import { unknownName } from '../base/names.js';
import { defineSource } from '../engine/component.js';
import type { Row } from '../events/index.js';
import { Given, pollOptions } from '../services/given.js';
import { store } from '../services/store.js';
import { FieldError, parseTyped, typedFilters, type Filters } from '../store/search/filters.js';
import { matchingHashes, rowsInOrder } from '../store/search/search.js';

/** Each poll lists every match, since an imported torrent may be new to the store and yet years old. */
const MAX_MATCHES = 500_000;
const ROWS_PER_QUERY = 1000;
const FILTER_NAMES = typedFilters.keyof().options;

const options = {
  text: z.string().default('').describe('The terms, as for "weir search"'),
  files: z.boolean().default(false).describe("Also look in the files' paths"),
  filters: z
    .record(z.string(), z.union([z.string(), z.number(), z.array(z.union([z.string(), z.number()]))]))
    .default({})
    .describe('The flags of "weir search" with underscores, such as match, exclude, content and min_size'),
  private: z.boolean().default(false).describe('Also give private torrents'),
  existing: z.boolean().default(false).describe('Also give the torrents that match when the search is first made'),
  ...pollOptions('1m'),
};
type Options = z.output<z.ZodObject<typeof options>>;

export const searchSource = defineSource({
  name: 'search',
  summary: 'Repeats a search of the store, and gives a row of the `torrents` view for each new match.',
  delivery:
    'Each torrent once, also across runs. It is remembered once its row is stored, so a crash may repeat the last ' +
    `ones. A search may match up to ${MAX_MATCHES.toLocaleString('en')} torrents.`,
  gives: ['row'],
  options,
  example: { text: 'ubuntu server', filters: { min_size: '1GB' } },
  check(options) {
    const stray = Object.keys(options.filters).find((name) => !FILTER_NAMES.some((known) => known === name));
    if (stray) return [{ path: ['filters', stray], message: unknownName('filter', stray, FILTER_NAMES) }];
    if (!options.text.trim() && !Object.entries(typedOf(options)).some(([name]) => name !== 'match')) {
      return [{ path: ['text'], message: 'nothing to search for; it needs "text" or "filters"' }];
    }
    try {
      filtersOf(options);
      return [];
    } catch (error) {
      if (!(error instanceof FieldError)) throw error;
      return [{ path: ['filters', error.field], message: error.problem }];
    }
  },
  async run(options, outlet, stage) {
    const { signal } = outlet;
    const connection = await stage.run.use(store);
    const given = await Given.open<'started'>(stage, [options.text.trim(), options.files, typedOf(options)]);
    const now = increasingTime(stage.run.clock);
    const newMatches = async (): Promise<string[]> => {
      const hashes: string[] = [];
      for await (const page of matchingHashes(connection, filtersOf(options), signal)) {
        if (hashes.push(...page) <= MAX_MATCHES) continue;
        throw new WeirError(`${stage.id}: over ${MAX_MATCHES.toLocaleString('en')} torrents match; narrow the search`);
      }
      const fresh = hashes.filter((hash) => given.meet(hash));
      // Those that have left the store are remembered too, since a crawl may fetch them again.
      given.keepLast(2 * MAX_MATCHES);
      return fresh;
    };

    if (given.mark === undefined) {
      const passedOver = options.existing ? [] : await newMatches();
      if (!options.existing) stage.info(`${passedOver.length} stored torrents match already; only new ones are given`);
      given.commit(passedOver, 'started');
    }
    while (!signal.aborted) {
      const fresh = await newMatches();
      for (let start = 0; start < fresh.length && !signal.aborted; start += ROWS_PER_QUERY) {
        for (const torrent of await rowsInOrder(connection, fresh.slice(start, start + ROWS_PER_QUERY), signal)) {
          const row: Row = { type: 'row', time: now(), key: torrent.infohash, fields: { ...torrent } };
          // One by one, so that a stop in the middle repeats none of those that were sent.
          await outlet.deliver([row], () => given.commit([row.key]));
        }
      }
      if (options.stop_at_end) break;
      await sleep(stage.run.clock, options.every, signal);
    }
    await outlet.settled();
  },
});

/** The filters that have a value, as the command line would have them, in an order that an edit doesn't change. */
function typedOf({ filters }: Options): Record<string, string> {
  const typed = FILTER_NAMES.map((name) => [name, [filters[name] ?? []].flat().join(name === 'exclude' ? ' ' : ',')]);
  return Object.fromEntries(typed.filter(([, value]) => value?.trim())) as Record<string, string>;
}

/** Made for each poll, since an age such as `7d` counts from now. */
function filtersOf(options: Options): Filters {
  return {
    ...parseTyped(typedFilters, typedOf(options)),
    text: options.text,
    files: options.files,
    isPublic: !options.private,
  };
}
