import type { Stage } from '../../engine/stage.js';

/** Shows how far a crawl has come. */
export class CrawlProgress {
  private readonly counts = { done: 0, total: 1 };
  private level = 0;
  /** Saved users take no time to speak of, so the estimate leaves them out. */
  private readonly fetches = { planned: 0, ended: 0, since: 0 };

  constructor(private readonly stage: Stage) {
    stage.progress = this.counts;
    stage.gauges
      .set('level', () => this.level)
      .set('users_done', () => this.counts.done)
      .set('users_queued', () => this.counts.total - this.counts.done)
      .set('time_left', () => this.timeLeft());
  }

  fetchPlanned(): void {
    if (this.fetches.planned++ === 0) this.fetches.since = this.stage.run.clock.now();
  }

  fetchEnded(): void {
    this.fetches.ended++;
  }

  userDone(level: number, usersFound: number): void {
    this.level = level;
    this.counts.done++;
    this.counts.total = usersFound;
  }

  /** For the users found so far. Their lists will add more. */
  private timeLeft(): string {
    const { planned, ended, since } = this.fetches;
    if (ended === 0 || ended >= planned) return '';
    return `at least ${inWords(((this.stage.run.clock.now() - since) / ended) * (planned - ended))}`;
  }
}

function inWords(ms: number): string {
  const seconds = Math.ceil(ms / 1000);
  if (seconds < 120) return `${seconds} s`;
  if (seconds < 2 * 3600) return `${Math.round(seconds / 60)} min`;
  return seconds < 48 * 3600 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86_400)} days`;
}
