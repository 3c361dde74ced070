import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Connection } from '../store/connection/connection.js';
import { runReport, type Report, type ReportName, type ReportRow } from '../store/reports.js';

/** An answer is kept this many times as long as it took, so a small store is always fresh and a large one stays idle. */
const KEEP_FACTOR = 30;
const QUICK_MS = 250;
const LONGEST_KEEP_MS = 300_000;

export interface Summary {
  rows: ReportRow[];
  /** When its count began, in ms since 1970. */
  countedAt: number;
  /** A newer count is under way. */
  isOutdated?: boolean;
}

/** Reports read whole tables, so all visitors share their answers. One runs at a time, which leaves a slot for searches. */
export class Summaries {
  private readonly current = new Map<ReportName, Promise<Summary>>();
  private readonly previous = new Map<ReportName, Summary>();
  private readonly inTurn = pLimit(1);

  constructor(private readonly connection: Connection) {}

  of(report: Report): Promise<Summary> {
    const answer = this.current.get(report.name) ?? this.inTurn(() => this.count(report));
    this.current.set(report.name, answer);
    return answer;
  }

  /** After `ms` it gives the previous answer, if there is one, and the counting goes on. */
  within(ms: number, report: Report): Promise<Summary | undefined> {
    const late = sleep(ms, undefined, { ref: false }).then(() => this.previous.get(report.name));
    return Promise.race([this.of(report), late]);
  }

  private async count(report: Report): Promise<Summary> {
    const countedAt = Date.now();
    let isEmpty = false;
    try {
      const rows = await runReport(this.connection, report);
      isEmpty = rows.length === 0;
      this.previous.set(report.name, { rows, countedAt, isOutdated: true });
      return { rows, countedAt };
    } finally {
      // "No data" was slow because the machine was busy, and is the answer that the first rows make wrong.
      const took = Date.now() - countedAt;
      if (isEmpty || took < QUICK_MS) this.current.delete(report.name);
      else setTimeout(() => this.current.delete(report.name), Math.min(took * KEEP_FACTOR, LONGEST_KEEP_MS)).unref();
    }
  }
}
