import { UsageError } from '../../base/errors.js';

export interface Place {
  line: number;
  column: number;
}

/** Collects a file's mistakes, so that all are reported at once. */
export class Problems {
  private readonly found: (Place & { message: string })[] = [];

  constructor(readonly file: string) {}

  get count(): number {
    return this.found.length;
  }

  add(place: Place, message: string): void {
    this.found.push({ ...place, message });
  }

  throwIfAny(): void {
    if (this.found.length === 0) return;
    const lines = this.found
      .sort((a, b) => a.line - b.line || a.column - b.column)
      .map(({ line, column, message }) => `${this.file}:${line}:${column}: ${message}`);
    throw new UsageError([...new Set(lines)].join('\n'));
  }
}
