import { sleep } from '../../base/clock.js';
import { WeirError } from '../../base/errors.js';
import type { Alert, Stage } from '../../engine/stage.js';
import type { Site } from '../../protocols/web/site.js';
import type { FriendsOptions } from './options.js';
import type { FetchedPage, PageFetcher, PageRequest } from './page-fetcher.js';

const [FIRST_WAIT_MS, LONGEST_WAIT_MS] = [500, 120_000];
/** They are asked for in turn, so that one page that has broken since can't pass for the whole site. */
const WITNESSES_KEPT = 3;
/** A page that brings the site down whenever it is asked for must not hold up the crawl for ever. */
const OUTAGES_A_PAGE = 3;

/**
 * Tells a page that fails from a site that is lost, by asking again for a page that the site gave before. While the
 * site is lost the crawl waits, and no user fails.
 */
export class OutageWatch {
  /** Users whose first page the site has given, the latest first. */
  private witnesses: string[] = [];
  private check: Promise<void> | undefined;
  private outagesEnded = 0;
  private alert: Alert | undefined;

  constructor(
    private readonly options: FriendsOptions,
    private readonly site: Site,
    private readonly fetcher: PageFetcher,
    private readonly stage: Stage,
    private readonly signal: AbortSignal,
  ) {
    stage.alerts.set('site lost', () => (signal.aborted ? undefined : this.alert));
  }

  /** A resumed run has no witness of its own at first. */
  noteEarlierAnswer(name: string): void {
    if (this.witnesses.length < WITNESSES_KEPT) this.witnesses.push(name);
  }

  async fetch(name: string, request: PageRequest = {}): Promise<FetchedPage> {
    for (let outages = 0; ; outages++) {
      const endedBefore = this.outagesEnded;
      const page = await this.fetcher.fetch(name, request);
      if (page.content.status === 'fetched' && request.address === undefined) {
        this.witnesses = [...new Set([name, ...this.witnesses])].slice(0, WITNESSES_KEPT);
      }
      // Without a witness it is the first page of all, and the address is more likely wrong than the site down.
      if (!isUnanswered(page) || this.witnesses.length === 0 || this.options.warc.length > 0) return page;
      await (this.check ??= this.awaitSite().finally(() => (this.check = undefined)));
      if (this.outagesEnded === endedBefore || outages === OUTAGES_A_PAGE) return page;
    }
  }

  private async awaitSite(): Promise<void> {
    const { stage, site, options } = this;
    const { clock } = stage.run;
    const end = clock.now() + options.max_outage;
    for (let tries = 0; ; tries++) {
      const page = await this.fetcher.fetch(this.witnesses[tries % this.witnesses.length] ?? '', { isTriedOnce: true });
      if (!isUnanswered(page)) break;
      const problem = `${site.name} no longer answers (${page.content.reason})`;
      if (clock.now() >= end) throw new WeirError(`${problem}, and max_outage has passed. Run it again to go on.`);
      const remedy = 'The site or the connection may be down. The crawl waits, and goes on when the site is back.';
      if (!this.alert) stage.warn(`${problem}. ${remedy}`);
      this.alert = { problem, remedy, stopsWork: true };
      const wait = Math.min(Math.max(options.delay, FIRST_WAIT_MS) * 2 ** tries, LONGEST_WAIT_MS, end - clock.now());
      await sleep(clock, wait, this.signal);
    }
    if (!this.alert) return;
    this.alert = undefined;
    this.outagesEnded++;
    stage.info(`${site.name} answers again`);
  }
}

const isUnanswered = ({ content, isAnswer }: FetchedPage): boolean => content.status === 'failed' && !isAnswer;
