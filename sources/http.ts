import { z } from 'zod';
import { sleep } from '../base/clock.js';
import { causeOf, WeirError } from '../base/errors.js';
import { byteSize, duration } from '../base/quantities.js';
import { defineSource } from '../engine/component.js';
import { timeOptions } from '../events/read-back.js';
import { headersOption } from '../protocols/web/headers.js';
import { compileJsonPath } from '../protocols/web/selectors.js';
import { Given, pollOptions } from '../services/given.js';
import { checkWebOptions, webUrl } from '../services/web-options.js';
import type { Version } from './http/poller.js';

const MAX_PAGE_BYTES = 64 * 2 ** 20;

export const httpSource = defineSource({
  name: 'http',
  summary: 'Polls a URL for JSON, RSS or Atom, and gives a row for each item that it has not given before.',
  delivery:
    'At least once: an item is remembered once it is stored, so a crash may repeat the last ones. An item that comes ' +
    'and goes between two polls is missed.',
  gives: ['row'],
  options: {
    url: webUrl.describe('The feed or API. Messages show only its host'),
    ...pollOptions('10m'),
    headers: headersOption.describe(
      'A map, or lines of "Name: value". Take secrets from ${env.NAME}; none is ever shown',
    ),
    items: z
      .string()
      .trim()
      .min(1)
      .optional()
      .describe(
        'For JSON, a JSONPath to the items, such as $.results[*]. Default: the whole reply, or its items if it is a list',
      ),
    key: z
      .array(z.string().min(1))
      .min(1)
      .optional()
      .describe("The fields that make an item the same. Default: a feed entry's id, and all of a JSON item"),
    ...timeOptions,
    timeout: duration.prefault('30s').describe('Time for one request, with all of its reply'),
    max_page_size: byteSize
      .refine((bytes) => bytes >= 1 && bytes <= MAX_PAGE_BYTES, 'expected 1B to 64MiB')
      .prefault('16MiB')
      .describe('A larger reply fails its poll. Up to 64MiB'),
  },
  example: { url: 'https://example.com/releases.atom', every: '15m' },
  check(options) {
    try {
      if (options.items) compileJsonPath(options.items);
      return checkWebOptions(options);
    } catch (error) {
      return [{ path: ['items'], message: causeOf(error) }];
    }
  },
  async run(options, outlet, stage) {
    const { Poller } = await import('./http/poller.js');
    const { url, items, key, every, stop_at_end } = options;
    const given = await Given.open<Version>(stage, [url.reveal(), items, key]);
    const poller = new Poller(options, given, outlet, stage);
    let problem: string | undefined;
    stage.alerts.set('poll', () => (problem ? { problem, remedy: 'It is asked again at the next poll.' } : undefined));
    for (let hasWorked = given.mark !== undefined; !outlet.signal.aborted; hasWorked = true) {
      const failure = await poller.poll();
      if (outlet.signal.aborted) break;
      problem = failure && `can't read from ${String(url)}: ${failure}`;
      // A URL that has never worked is most likely a mistake. Later it is a bad moment of the server's.
      if (problem && (!hasWorked || stop_at_end)) throw new WeirError(`${stage.id}: ${problem}`);
      if (problem) stage.warn(problem);
      if (stop_at_end) break;
      await sleep(stage.run.clock, every, outlet.signal);
    }
    await outlet.settled();
  },
});
