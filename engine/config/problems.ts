import { UsageError } from '../../base/errors.js';

export interface Place {
  line: number;
  column: number;
}

/** Nobody reads more, and finding the nearest name for each costs time. */
const MAX_PROBLEMS = 100;
const MAX_MESSAGE_LENGTH = 1000;

/** Collects a file's mistakes, so that all are reported at once. */
export class Problems {
  private readonly found: (Place & { message: string })[] = [];

  constructor(
    readonly file: string,
    /** For a reader that won't run the pipeline: a parameter or variable without a value is then no mistake. */
    readonly allowsUnset = false,
  ) {}

  get count(): number {
    return this.found.length;
  }

  add(place: Place, message: string): void {
    if (this.found.length === MAX_PROBLEMS) throw this.error(`${this.file}: stopped after ${MAX_PROBLEMS} mistakes`);
    const half = MAX_MESSAGE_LENGTH / 2;
    const shown = message.length > MAX_MESSAGE_LENGTH ? `${message.slice(0, half)}…${message.slice(-half)}` : message;
    this.found.push({ ...place, message: shown });
  }

  /** For a mistake after which nothing can be read. */
  stop(place: Place, message: string): never {
    this.add(place, message);
    throw this.error();
  }

  throwIfAny(): void {
    if (this.found.length > 0) throw this.error();
  }

  private error(...endings: string[]): UsageError {
    const lines = this.found
      .sort((a, b) => a.line - b.line || a.column - b.column)
      .map(({ line, column, message }) => `${this.file}:${line}:${column}: ${message}`);
    return new UsageError([...new Set(lines), ...endings].join('\n'));
  }
}
