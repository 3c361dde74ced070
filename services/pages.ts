import { LRUCache } from 'lru-cache';
import { noop } from 'rxjs';
import { z } from 'zod';
import { UsageError } from '../base/errors.js';
import { byteSize, duration } from '../base/quantities.js';
import type { Service } from '../engine/run.js';
import type { Stage } from '../engine/stage.js';
import type { Browser, NoPage, Page } from '../protocols/web/browser.js';
import type { PoliteClient } from '../protocols/web/polite-client.js';
import { RequestSpacing } from '../protocols/web/request-spacing.js';

/** Hosts whose pace, cookies and connections a run keeps. Past it, the one asked longest ago starts afresh. */
const MAX_HOSTS = 1000;
export const MAX_REDIRECTS = 10;

const pageOptions = z.strictObject({
  /** Between two requests to one host, unless its robots.txt asks for more. */
  delay: duration.prefault('1s'),
  retries: z.int().min(0).default(3),
  timeout: duration.prefault('30s'),
  max_page_size: byteSize.prefault('16MiB'),
  headers: z.record(z.string().toLowerCase(), z.string()).default({}),
});
/** A host keeps the options of the first request to it. */
export type PageOptions = z.input<typeof pageOptions>;

interface Host {
  client: PoliteClient;
  browser: Browser;
}

const hosts: Service<LRUCache<string, Promise<Host>>> = {
  needs: { network: 'the web' },
  open: () => new LRUCache({ max: MAX_HOSTS, dispose: (host) => void host.then(({ client }) => client.close(), noop) }),
  close: (known) => known.clear(),
};

const spacings: Service<LRUCache<string, RequestSpacing>> = { open: () => new LRUCache({ max: MAX_HOSTS }) };

/** The pace of a host, which all of a run's `http` sources and plug-ins share. */
export async function spacingOf({ run }: Stage, { origin }: URL): Promise<RequestSpacing> {
  const known = await run.use(spacings);
  const spacing = known.get(origin) ?? new RequestSpacing(run.clock, run.stopped);
  known.set(origin, spacing);
  return spacing;
}

/**
 * Fetches a page as the `friends` source does: at a pace for each host that the whole run shares, within robots.txt,
 * through the proxy variables, and again while the server has trouble. It throws if the server gives no verdict.
 */
export async function fetchPage(
  stage: Stage,
  address: string | URL,
  options: PageOptions = {},
): Promise<Page | NoPage> {
  const url = URL.parse(String(address));
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:')
    throw new Error('fetchPage: expected a URL that starts with http:// or https://');
  const known = await stage.run.use(hosts);
  const host = known.get(url.origin) ?? openHost(url, parsed(options, stage), stage);
  known.set(url.origin, host);
  return (await host).browser.open(url, (page) => ({ ...page, refresh: undefined }));
}

function parsed(options: PageOptions, stage: Stage): z.output<typeof pageOptions> {
  const { data, error } = pageOptions.safeParse(options);
  if (!data)
    throw new UsageError(`${stage.id}: fetchPage.${error.issues[0]?.path.join('.')}: ${error.issues[0]?.message}`);
  return data;
}

async function openHost(first: URL, options: z.output<typeof pageOptions>, stage: Stage): Promise<Host> {
  // Loaded here, since most commands fetch no page.
  const { Browser } = await import('../protocols/web/browser.js');
  const { connect } = await import('./web-transport.js');
  const { isSameHost } = await import('../protocols/web/site.js');
  const { max_page_size: maxPageBytes, headers, ...pace } = options;
  const [spacing, signal] = [await spacingOf(stage, first), stage.run.stopped];
  const client = await connect({ ...pace, maxPageBytes, concurrency: 4, spacing, signal }, stage, headers);
  // A request's own headers may hold secrets, so no redirect is followed to another host.
  const contains = (url: URL): boolean => isSameHost(url, first);
  const limits = { maxRedirects: MAX_REDIRECTS, maxPageBytes, missingStatuses: [404, 410] };
  return { client, browser: new Browser({ contains }, client, limits) };
}
