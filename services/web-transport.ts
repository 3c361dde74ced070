// Where a source's pages come from: the site itself, perhaps recorded, or a recording of it.

import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { causeOf, UsageError, WeirError } from '../base/errors.js';
import type { Service } from '../engine/run.js';
import type { Stage } from '../engine/stage.js';
import type { ExchangeLog, PoliteClient, PoliteOptions } from '../protocols/web/polite-client.js';
import type { Site } from '../protocols/web/site.js';
import { WarcArchive, type ArchiveOptions } from '../protocols/web/warc-archive.js';
import { CutShortError } from '../protocols/web/warc-records.js';
import { WarcWriter } from '../protocols/web/warc-writer.js';
import { isWarcName } from './recorded-kind.js';

/** Shorter waits are routine. A longer one would look like a hang. */
const NOTABLE_WAIT_MS = 5000;

/** The file that `--record` names, shared by all of a run's sites. */
export const warcRecorder: Service<(ExchangeLog & Pick<WarcWriter, 'isNew' | 'close'>) | undefined> = {
  open({ settings: { record }, clock }) {
    if (record === undefined || !isWarcName(record)) return undefined;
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
  needs: { network: 'the web; the "warc" option reads a recording of it' },
  open: async () => (await import('../protocols/web/polite-client.js')).PoliteClient,
};

/** `headers` go with every request. `nameOf` says how much of a URL the log may show. */
export async function connect(
  options: Omit<PoliteOptions, 'headers' | 'clock' | 'onWait'>,
  stage: Stage,
  headers: Record<string, string> = {},
  nameOf = (url: URL): string => url.origin,
): Promise<PoliteClient> {
  const Client = await stage.run.use(liveClient);
  const { clock } = stage.run;
  const onWait = (url: URL, reason: string, ms: number, isDown = false): void => {
    if (ms < NOTABLE_WAIT_MS) return;
    stage.info(`${nameOf(url)}: ${reason}; trying again in ${Math.round(ms / 1000)} s`);
    if (!isDown) return;
    const until = clock.now() + ms;
    const remedy = `It asks for ${Math.round(ms / 1000)} s of rest. Weir waits, and then goes on.`;
    const alert = { problem: `${url.host} is out of order (${reason})`, remedy, stopsWork: true };
    stage.alerts.set('site resting', () => (clock.now() < until && !options.signal.aborted ? alert : undefined));
  };
  return new Client({ ...options, headers, clock, onWait });
}

export async function openArchive(
  paths: readonly string[],
  site: Pick<Site, 'name' | 'contains'>,
  options: ArchiveOptions,
  stage: Stage,
  signal: AbortSignal,
): Promise<WarcArchive> {
  if (stage.run.settings.record !== undefined)
    throw new UsageError('--record: a crawl of a WARC has no traffic to record');
  const archive = new WarcArchive(site, options);
  try {
    for (const path of paths) {
      await archive.add(path, signal).catch((error: unknown) => {
        signal.throwIfAborted();
        if (!(error instanceof CutShortError)) throw new WeirError(`can't read ${path}: ${causeOf(error)}`);
        stage.warn(`${path}: ${error.message}; the records before it are used`);
      });
    }
    if (archive.urlCount === 0) throw new WeirError(`there is no page of ${site.name} in ${paths.join(', ')}`);
    return archive;
  } catch (error) {
    await archive.close();
    throw error;
  }
}
