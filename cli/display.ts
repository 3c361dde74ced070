import { createLogUpdate } from 'log-update';
import { printable, stderrLog, type Log } from '../base/log.js';
import type { Run } from '../engine/run.js';
import type { Stage } from '../engine/stage.js';
import { every } from '../base/clock.js';
import { describeFigures } from '../services/status/figures.js';
import { alignColumns } from './columns.js';

const REDRAW_MS = 500;
/** Log lines start often, for whoever is watching the start, and thin out for a run of months. */
const [FIRST_LOG_MS, LAST_LOG_MS] = [10_000, 60_000];
const BAR_WIDTH = 24;

const number = (value: number): string => Math.round(value).toLocaleString('en');

/** A run's log and counters on standard error: a live table on a terminal, and log lines elsewhere. */
export class Display implements Log {
  private readonly live = process.stderr.isTTY && process.env.TERM !== 'dumb';
  private readonly frame = createLogUpdate(process.stderr, { showCursor: true });
  private run: Run | undefined;
  private started = 0;
  private stopTimer: (() => void) | undefined;

  info(message: string): void {
    this.frame.clear();
    stderrLog.info(message);
  }

  warn(message: string): void {
    this.frame.clear();
    stderrLog.warn(message);
  }

  start(run: Run): void {
    this.run = run;
    this.started = run.clock.now();
    // Rows that a sink prints to the same terminal would be drawn over.
    const printsRows =
      process.stdout.isTTY &&
      (run.settings.dry || run.stages.some(({ role, id }) => role === 'sink' && id.includes('/jsonl')));
    if (this.live && !printsRows) this.stopTimer = every(run.clock, REDRAW_MS, () => this.frame(this.table(run)));
    else this.logAfter(run, FIRST_LOG_MS);
  }

  finish(): void {
    const { run } = this;
    this.stopTimer?.();
    this.frame.clear();
    if (!run?.stages.some((stage) => stage.in > 0) && run?.hasFailed !== false) return;
    console.error('%s', this.table(run, true));
    const failed = run.stages.reduce((sum, stage) => sum + stage.failed, 0);
    if (failed > 0) this.warn(`${number(failed)} failed; the dead letters are in ${run.deadLetters.path}`);
  }

  private logAfter(run: Run, ms: number): void {
    this.stopTimer = run.clock.after(ms, () => {
      const time = new Date(run.clock.now()).toISOString();
      for (const stage of run.stages) {
        const counts = `in=${stage.in} out=${stage.out} dropped=${stage.dropped} failed=${stage.failed} queued=${stage.queued}`;
        const done = stage.progress ? [`${Math.floor(100 * fractionOf(stage))}% done`] : [];
        this.info([`${time} ${stage.id} ${counts}`, ...done, ...notesOf(stage)].join('; '));
      }
      this.logAfter(run, Math.min(ms * 2, LAST_LOG_MS));
    });
  }

  private table({ stages, clock }: Run, isFinal = false): string {
    const header = ['stage', 'in', 'out', 'dropped', 'failed', ...(isFinal ? [] : ['queued'])];
    const rows = stages.map((stage) => [
      printable(stage.id),
      ...[stage.in, stage.out, stage.dropped, stage.failed, stage.queued].slice(0, header.length - 1).map(number),
    ]);
    const [head, ...lines] = alignColumns(
      [header, ...rows],
      header.map((_, column) => column > 0),
    );
    const seconds = (clock.now() - this.started) / 1000;
    const details = (stage: Stage): string[] => {
      const notes = notesOf(stage);
      const bar = stage.progress && !isFinal ? [barOf(fractionOf(stage))] : [];
      return [...bar, ...(notes.length ? [printable(notes.join('; '))] : [])].map((line) => `    ${line}`);
    };
    const body = stages.flatMap((stage, index) => [lines[index], ...details(stage)]);
    return [head, ...body, `${isFinal ? 'ran' : 'running'} for ${seconds.toFixed(isFinal ? 1 : 0)} s`].join('\n');
  }
}

function notesOf({ gauges, drops }: Stage): string[] {
  const figures = describeFigures([...gauges].map(([name, read]) => [name, read()]));
  const reasons = [...drops].map(([reason, count]) => `${reason} ${number(count)}`);
  return [figures.join(', '), reasons.length ? `dropped: ${reasons.join(', ')}` : ''].filter(Boolean);
}

function fractionOf({ progress }: Stage): number {
  return progress?.total ? Math.min(1, progress.done / progress.total) : 0;
}

function barOf(fraction: number): string {
  const filled = Math.floor(fraction * BAR_WIDTH);
  return `${'█'.repeat(filled)}${'░'.repeat(BAR_WIDTH - filled)} ${Math.floor(fraction * 100)}%`;
}
