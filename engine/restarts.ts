import { sleep } from '../base/clock.js';
import { causeOf, UnavailableError, WeirError } from '../base/errors.js';
import type { Alert, Stage } from './stage.js';

const HOUR_MS = 3_600_000;
const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 15_000;
/** A try that has lasted this long without an error has worked. */
const PROVEN_MS = 4 * LONGEST_DELAY_MS;

/** Decides whether a source or sink that threw gets another try, and when. */
export class Restarts {
  private crashTimes: number[] = [];
  private delay = FIRST_DELAY_MS;
  private lastTry = 0;

  constructor(private readonly stage: Stage) {}

  /** Waits out the back-off, or throws the error that ends the run. */
  async pause(error: unknown, signal: AbortSignal): Promise<void> {
    if (error instanceof WeirError) throw error;
    const { clock, settings } = this.stage.run;
    const now = clock.now();
    if (!(error instanceof UnavailableError)) {
      this.crashTimes = [...this.crashTimes.filter((time) => now - time < HOUR_MS), now];
      if (this.crashTimes.length > settings.restartsPerHour) {
        const times = `${this.crashTimes.length} time${this.crashTimes.length === 1 ? '' : 's'}`;
        throw new WeirError(`${this.stage.id} failed ${times} within an hour: ${causeOf(error)}`, { cause: error });
      }
    }
    if (now - this.lastTry > PROVEN_MS) this.delay = FIRST_DELAY_MS;
    this.stage.warn(`${causeOf(error)}; trying again in ${this.delay / 1000} s`);
    this.raiseAlert(causeOf(error), now + this.delay + PROVEN_MS);
    await sleep(clock, this.delay, signal);
    this.lastTry = clock.now();
    this.delay = Math.min(this.delay * 2, LONGEST_DELAY_MS);
  }

  /** Ends the alert at once. Otherwise the stage's next event does, or time. */
  noteSuccess(): void {
    this.stage.alerts.delete('retrying');
  }

  private raiseAlert(problem: string, until: number): void {
    const { stage } = this;
    const { out } = stage;
    const alert: Alert = { problem, remedy: 'Weir keeps trying, and goes on once this is mended.', stopsWork: true };
    stage.alerts.set('retrying', () => (stage.out === out && stage.run.clock.now() < until ? alert : undefined));
  }
}
