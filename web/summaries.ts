import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { Report } from '../store/reports/catalogue.js';
import { runReport, type ReportReaders, type ReportResult } from '../store/reports/run.js';
import { WHOLE_STORE, type Scope, type TypedScope } from '../store/reports/scope.js';
import { tooManyWaiting } from './limits.js';

/** An answer is kept this many times as long as it took, so a small store is always fresh and a large one stays idle. */
const KEEP_FACTOR = 30;
const QUICK_MS = 250;
const LONGEST_KEEP_MS = 300_000;
const MAX_WAITING = 2000;
const MAX_KEPT_CELLS = 1_000_000;

export interface Summary extends ReportResult {
  /** When its count began, in ms since 1970. */
  countedAt: number;
  /** A newer count is under way. */
  isOutdated?: boolean;
}

/** A scope with the words that asked for it. "7d" means another time at each request, but may have the same answer. */
export interface AskedScope extends Scope {
  typed?: TypedScope;
}

const keyOf = (report: Report, { typed }: AskedScope): string =>
  JSON.stringify([report, typed?.since ?? '', typed?.until ?? '', typed?.origin ?? []]);

/** Reports read whole tables, so all visitors share their answers. One runs at a time, which leaves a slot for searches. */
export class Summaries {
  private readonly counting = new Map<string, Promise<Summary>>();
  private readonly answers = new LRUCache<string, { summary: Summary; freshUntil: number }>({
    max: MAX_WAITING,
    maxSize: MAX_KEPT_CELLS,
    sizeCalculation: ({ summary }) =>
      1 + summary.rows.flat().reduce((sum, cell) => sum + 1 + ((cell?.length ?? 0) >> 6), 0),
  });
  private readonly inTurn = pLimit(1);

  constructor(private readonly readers: ReportReaders) {}

  async of(report: Report, scope: AskedScope = WHOLE_STORE): Promise<Summary> {
    const key = keyOf(report, scope);
    const kept = this.answers.get(key);
    if (kept && Date.now() < kept.freshUntil) return kept.summary;
    let answer = this.counting.get(key);
    if (!answer) {
      if (this.inTurn.pendingCount >= MAX_WAITING) throw tooManyWaiting();
      answer = this.inTurn(() => this.count(key, report, scope)).finally(() => this.counting.delete(key));
      this.counting.set(key, answer);
    }
    return answer;
  }

  /** After `ms` it gives the previous answer, if there is one, and the counting goes on. */
  within(ms: number, report: Report, scope: AskedScope = WHOLE_STORE): Promise<Summary | undefined> {
    const late = sleep(ms, undefined, { ref: false }).then(() => {
      const previous = this.answers.get(keyOf(report, scope))?.summary;
      return previous && { ...previous, isOutdated: true };
    });
    return Promise.race([this.of(report, scope), late]);
  }

  private async count(key: string, report: Report, scope: Scope): Promise<Summary> {
    const countedAt = Date.now();
    const summary = { ...(await runReport(this.readers, report, scope)), countedAt };
    const took = Date.now() - countedAt;
    // "No data" was slow because the machine was busy, and is the answer that the first rows make wrong.
    const keep = summary.rows.length === 0 || took < QUICK_MS ? 0 : Math.min(took * KEEP_FACTOR, LONGEST_KEEP_MS);
    this.answers.set(key, { summary, freshUntil: Date.now() + keep });
    return summary;
  }
}
