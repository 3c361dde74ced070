import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Connection } from '../store/connection.js';
import { runReport, type Report, type ReportName, type ReportRow } from '../store/reports.js';

/** An answer is kept this many times as long as it took, so a small store is always fresh and a large one stays idle. */
const KEEP_FACTOR = 30;
const QUICK_MS = 250;
const LONGEST_KEEP_MS = 300_000;

/** Reports read whole tables, so all visitors share their answers. One runs at a time, which leaves a slot for searches. */
export class Summaries {
  private readonly current = new Map<ReportName, Promise<ReportRow[]>>();
  private readonly previous = new Map<ReportName, ReportRow[]>();
  private readonly inTurn = pLimit(1);

  constructor(private readonly connection: Connection) {}

  rows(report: Report): Promise<ReportRow[]> {
    const answer = this.current.get(report.name) ?? this.inTurn(() => this.count(report));
    this.current.set(report.name, answer);
    return answer;
  }

  /** After `ms` it gives the previous answer, if there is one, and the counting goes on. */
  rowsWithin(ms: number, report: Report): Promise<ReportRow[] | undefined> {
    const late = sleep(ms, undefined, { ref: false }).then(() => this.previous.get(report.name));
    return Promise.race([this.rows(report), late]);
  }

  private async count(report: Report): Promise<ReportRow[]> {
    const started = performance.now();
    try {
      const rows = await runReport(this.connection, report);
      this.previous.set(report.name, rows);
      return rows;
    } finally {
      const took = performance.now() - started;
      const keep = took < QUICK_MS ? 0 : Math.min(took * KEEP_FACTOR, LONGEST_KEEP_MS);
      setTimeout(() => this.current.delete(report.name), keep).unref();
    }
  }
}
