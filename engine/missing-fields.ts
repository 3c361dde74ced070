import { isObject } from '../base/json.js';
import { nearestName } from '../base/names.js';
import { definitionOf, type WeirEvent } from './event.js';
import { fieldOf, isTimeField } from './fields.js';

/** A run that goes on says so after this many rows, without waiting for its end. */
const ROWS_BEFORE_WARNING = 10_000;
/** The names to suggest from come from this many rows, and are bounded in number and depth. */
const [SAMPLED_ROWS, MOST_NAMES, DEEPEST] = [100, 1000, 4];
const LISTED_NAMES = 20;

/** Warns of a field that a stage names and no row has had. `weir check` finds those of the other kinds of event. */
export class MissingFields {
  private missing: readonly string[];
  private readonly present = new Set<string>();
  private rows = 0;

  constructor(
    fields: readonly string[],
    private readonly warn: (message: string) => void,
  ) {
    // Every event has a time.
    this.missing = [...new Set(fields)].filter((field) => !isTimeField(field));
  }

  get isLooking(): boolean {
    return this.missing.length > 0;
  }

  see(event: WeirEvent): void {
    if (this.missing.length === 0) return;
    this.missing = this.missing.filter((field) => fieldOf(event, field) === undefined);
    const fields = definitionOf(event.type)?.freeFields?.(event);
    if (!fields) return;
    if (this.rows < SAMPLED_ROWS) this.note(fields, '', 1);
    if (++this.rows === ROWS_BEFORE_WARNING) this.end();
  }

  end(): void {
    const names = [...this.present];
    for (const field of this.rows > 0 ? this.missing : []) {
      const nearest = nearestName(field, names) ?? names.find((name) => name.endsWith(`.${field}`));
      const advice = nearest
        ? `did you mean "${nearest}"?`
        : `they have ${names.slice(0, LISTED_NAMES).join(', ') || 'none'}`;
      this.warn(`no row has had a field "${field}"; ${advice}`);
    }
    this.missing = [];
  }

  private note(fields: Record<string, unknown>, prefix: string, depth: number): void {
    for (const [name, value] of Object.entries(fields)) {
      if (this.present.size === MOST_NAMES) return;
      this.present.add(prefix + name.slice(0, 100));
      if (isObject(value) && depth < DEEPEST) this.note(value, `${prefix}${name.slice(0, 100)}.`, depth + 1);
    }
  }
}
