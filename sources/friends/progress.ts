import type { Stage } from '../../engine/stage.js';
import type { FriendList } from './friend-lists.js';

/** Shows how far a crawl has come, and what it leaves to do. A list that a later run reads again is not done. */
export class CrawlProgress {
  /** Of the users within `max_level`. */
  private readonly counts = { done: 0, total: 0 };
  private readonly left = { failed: 0, refused: 0 };
  private level = 0;
  /** Saved users take no time to speak of, so the estimate leaves them out. */
  private readonly fetches = { planned: 0, ended: 0, since: 0 };

  constructor(private readonly stage: Stage) {
    stage.progress = this.counts;
    stage.remainder = undefined;
    stage.gauges
      .set('level', () => this.level)
      .set('users_done', () => this.counts.done)
      .set('users_queued', () => this.queued)
      .set('time_left', () => this.timeLeft());
  }

  userFound(): void {
    this.counts.total++;
  }

  fetchPlanned(): void {
    if (this.fetches.planned++ === 0) this.fetches.since = this.stage.run.clock.now();
  }

  fetchEnded(): void {
    this.fetches.ended++;
  }

  listEnded(level: number, { status, isRefused }: FriendList): void {
    this.level = level;
    if (status === 'failed') this.left.failed++;
    else if (isRefused) this.left.refused++;
    else this.counts.done++;
  }

  /** For the end of a run, however it ends. */
  reportRemainder(): void {
    const { stage, counts, left } = this;
    if (counts.done === counts.total || this.queued === counts.total) return;
    const kinds = { failed: left.failed, 'cut short by a refused page': left.refused, 'not read yet': this.queued };
    const parts = Object.entries(kinds).flatMap(([kind, count]) => (count > 0 ? `${number(count)} ${kind}` : []));
    const problem = `lists that remain: ${number(counts.total - counts.done)} of ${number(counts.total)} (${parts.join(', ')})`;
    const remedy = 'Run the same command again to read them; levels and paths may change then.';
    stage.remainder = { problem, remedy };
    stage.info(`${problem}. ${remedy}`);
  }

  private get queued(): number {
    return this.counts.total - this.counts.done - this.left.failed - this.left.refused;
  }

  /** For the users found so far. Their lists will add more. */
  private timeLeft(): string {
    const { planned, ended, since } = this.fetches;
    if (ended === 0 || ended >= planned) return '';
    return `at least ${inWords(((this.stage.run.clock.now() - since) / ended) * (planned - ended))}`;
  }
}

const number = (count: number): string => count.toLocaleString('en');

function inWords(ms: number): string {
  const seconds = Math.ceil(ms / 1000);
  if (seconds < 120) return `${seconds} s`;
  if (seconds < 2 * 3600) return `${Math.round(seconds / 60)} min`;
  return seconds < 48 * 3600 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86_400)} days`;
}
