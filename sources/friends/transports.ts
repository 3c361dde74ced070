import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { causeOf, UsageError, WeirError } from '../../base/errors.js';
import type { Service } from '../../engine/run.js';
import type { Stage } from '../../engine/stage.js';
import { requestHeaders } from '../../protocols/web/headers.js';
import type { ExchangeLog, PoliteClient } from '../../protocols/web/polite-client.js';
import type { Transport } from '../../protocols/web/reply.js';
import type { Site } from '../../protocols/web/site.js';
import { WarcArchive } from '../../protocols/web/warc-archive.js';
import { CutShortError } from '../../protocols/web/warc-records.js';
import { WarcWriter } from '../../protocols/web/warc-writer.js';
import { keysOf, type FriendsOptions } from './options.js';

/** Shorter waits are routine. A longer one would look like a hang. */
const NOTABLE_WAIT_MS = 5000;

/** The file that `--record` names, shared by all of a run's sites. */
export const warcRecorder: Service<(ExchangeLog & Pick<WarcWriter, 'isNew' | 'close'>) | undefined> = {
  open({ settings: { record }, clock }) {
    if (record === undefined) return undefined;
    if (!/\.warc\.gz$/i.test(record)) throw new UsageError(`--record: friend pages need a name that ends in .warc.gz`);
    const writing = <Result>(write: () => Result): Result => {
      try {
        return write();
      } catch (error) {
        throw new WeirError(`can't record to ${record}: ${causeOf(error)}`);
      }
    };
    writing(() => mkdirSync(dirname(record), { recursive: true }));
    const writer = writing(() => new WarcWriter(record, clock));
    return {
      isNew: writer.isNew,
      exchange: (...exchange) => writing(() => writer.exchange(...exchange)),
      failure: (url, reason) => writing(() => writer.failure(url, reason)),
      close: () => writing(() => writer.close()),
    };
  },
  close: (recorder) => recorder?.close(),
};

/** Only a crawl of the site itself loads the HTTP client. */
const liveClient: Service<typeof PoliteClient> = {
  needs: { network: 'a site itself; the "warc" option crawls a recording of it' },
  open: async () => (await import('../../protocols/web/polite-client.js')).PoliteClient,
};

export async function connect(options: FriendsOptions, stage: Stage, signal: AbortSignal): Promise<Transport> {
  const { run } = stage;
  const Client = await run.use(liveClient);
  const { delay, retries, timeout, concurrency, max_page_size: maxPageBytes } = options;
  return new Client({
    delay,
    retries,
    timeout,
    concurrency,
    maxPageBytes,
    headers: requestHeaders(options),
    accept: options.format === 'json' ? 'application/json' : undefined,
    keys: keysOf(options),
    recorder: await run.use(warcRecorder),
    clock: run.clock,
    signal,
    onWait(url, reason, ms) {
      if (ms >= NOTABLE_WAIT_MS) stage.info(`${url.href}: ${reason}; trying again in ${Math.round(ms / 1000)} s`);
    },
  });
}

export async function openArchive(
  options: FriendsOptions,
  site: Site,
  stage: Stage,
  signal: AbortSignal,
): Promise<Transport> {
  if (stage.run.settings.record !== undefined)
    throw new UsageError('--record: a crawl of a WARC has no traffic to record');
  const archive = new WarcArchive(site, {
    maxPageBytes: options.max_page_size,
    caseSensitive: options.case_sensitive,
    keys: keysOf(options),
  });
  try {
    for (const path of options.warc) {
      await archive.add(path, signal).catch((error: unknown) => {
        signal.throwIfAborted();
        if (!(error instanceof CutShortError)) throw new WeirError(`can't read ${path}: ${causeOf(error)}`);
        stage.warn(`${path}: ${error.message}; the records before it are used`);
      });
    }
    if (archive.urlCount === 0) throw new WeirError(`there is no page of ${site.name} in ${options.warc.join(', ')}`);
    return archive;
  } catch (error) {
    await archive.close();
    throw error;
  }
}
