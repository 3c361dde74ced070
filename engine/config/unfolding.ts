import type { Place, Problems } from './problems.js';

const MAX_VALUES = 200_000;
const MAX_CHARACTERS = 16 * 2 ** 20;
export const MAX_DEPTH = 64;

/** Aliases and parameters can unfold a small file without end, so what they give is counted. */
export class Unfolding {
  private values = 0;
  private characters = 0;

  constructor(private readonly problems: Problems) {}

  /** Counts one value, or ends the reading. */
  count(at: Place, depth: number, text = ''): void {
    if (depth > MAX_DEPTH) this.problems.stop(at, `nested more than ${MAX_DEPTH} deep`);
    if (++this.values > MAX_VALUES || (this.characters += text.length) > MAX_CHARACTERS) {
      this.problems.stop(
        at,
        `more than ${MAX_VALUES} values or 16 MiB of text, once aliases and parameters are filled in`,
      );
    }
  }
}
