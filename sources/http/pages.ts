import { increasingTime } from '../../base/clock.js';
import type { Stage } from '../../engine/stage.js';
import { Browser } from '../../protocols/web/browser.js';
import type { ExchangeLog } from '../../protocols/web/polite-client.js';
import type { Transport } from '../../protocols/web/reply.js';
import { isSameHost } from '../../protocols/web/site.js';
import { UrlKeys } from '../../protocols/web/url-keys.js';
import { MAX_REDIRECTS, spacingOf } from '../../services/pages.js';
import { rounds } from '../../services/schedule.js';
import { targetOf } from '../../services/web-options.js';
import { connect, openArchive, warcRecorder } from '../../services/web-transport.js';
import type { HttpOptions } from './options.js';

/** The site, or a recording of it. */
export interface Pages {
  browser: Browser;
  isRecording: boolean;
  /** Has a value whenever a poll is due. */
  polls: AsyncIterator<unknown> | Iterator<unknown>;
  /** When the last page was fetched, in microseconds. */
  now: () => number;
  close: () => Promise<void>;
}

export async function openPages(options: HttpOptions, stage: Stage, signal: AbortSignal): Promise<Pages> {
  const { url } = targetOf(options);
  const { clock } = stage.run;
  const keys = new UrlKeys([url.href]);
  const maxPageBytes = Math.floor(options.max_page_size);
  // A request's headers may hold secrets, so no link or redirect is followed to another host.
  const site = { name: url.host, contains: (other: URL) => isSameHost(other, url) };
  const through = (transport: Transport): Pick<Pages, 'browser' | 'close'> => ({
    browser: new Browser(site, transport, { maxRedirects: MAX_REDIRECTS, maxPageBytes, missingStatuses: [404, 410] }),
    close: () => transport.close(),
  });

  if (options.warc.length === 0) {
    const file = await stage.run.use(warcRecorder);
    const recorder = file && withoutKeys(file, keys, maxPageBytes);
    const spacing = await spacingOf(stage, url);
    const client = await connect({ ...options, maxPageBytes, concurrency: 1, recorder, spacing, signal }, stage);
    return {
      ...through(client),
      isRecording: false,
      polls: rounds(options, clock, signal),
      now: increasingTime(clock),
    };
  }

  const archiveOptions = { maxPageBytes, caseSensitive: true, keys, inTurn: true };
  const archive = await openArchive(options.warc, site, archiveOptions, stage, signal);
  const progress = (stage.progress = { done: 0, total: archive.answers.total });
  function* polls(): Iterator<void> {
    // Until a poll has read only what an earlier one did.
    do {
      progress.done = archive.answers.read;
      yield;
    } while (archive.answers.read > progress.done && archive.answers.read < progress.total);
    progress.done = progress.total;
  }
  const transport: Transport = {
    async get(address) {
      const reply = await archive.get(address);
      return reply && keys.revealIn(reply, maxPageBytes);
    },
    close: () => archive.close(),
  };
  const now = (): number => Math.floor((archive.answers.time ?? clock.now()) * 1000);
  return { ...through(transport), isRecording: true, polls: polls(), now };
}

/** Only the recording is without the URL's keys. An item's own links must work, and many feeds put the key in those. */
function withoutKeys(file: ExchangeLog, keys: UrlKeys, maxPageBytes: number): ExchangeLog {
  const hidden = (url: URL): URL => new URL(keys.hide(url.href));
  return {
    exchange: (url, headers, reply) => file.exchange(hidden(url), headers, keys.hideIn(reply, maxPageBytes)),
    failure: (url, reason) => file.failure(hidden(url), keys.hide(reason)),
  };
}
