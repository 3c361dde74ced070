import { hash } from 'node:crypto';
import { RejectedError } from '../../base/errors.js';
import { stringifyJson } from '../../base/json.js';
import { readMoment } from '../../base/time.js';

/** The latest keys are remembered in two halves of this many, so that the older half can be dropped at once. */
const KEYS_IN_A_HALF = 250_000;
/** A longer key is remembered by its hash. */
const LONGEST_KEY = 100;

/** Refuses a key that differs from an earlier one but would replace its row, as 200 and "200" do in a String column. */
export class DistinctKeys {
  /** By its cells, what a key was given as. Empty if that was just the same. */
  private newer = new Map<string, string>();
  private older = new Map<string, string>();
  private readonly identities: ((value: unknown, cell: unknown) => unknown)[];

  constructor(
    private readonly table: string,
    types: readonly string[],
  ) {
    this.identities = types.map(identityIn);
  }

  check(values: readonly unknown[], cells: readonly unknown[]): void {
    const given = this.identities.map((identityOf, index) => identityOf(values[index] ?? null, cells[index]));
    const stored = stringifyJson(cells);
    const isSame = given.every((value, index) => value === cells[index]);
    const [key, form] = [shortened(stored), isSame ? '' : shortened(stringifyJson(given))];
    const earlier = this.newer.get(key) ?? this.older.get(key) ?? form;
    if (earlier !== form) {
      throw new RejectedError(
        `its key ${stringifyJson(values).slice(0, 200)} would replace the row of another in ${this.table}, since both are ` +
          `stored as ${stored.slice(0, 200)}. Make a column Nullable or finer, or convert the field with "map"`,
      );
    }
    if (this.newer.set(key, form).size === KEYS_IN_A_HALF)
      [this.older, this.newer] = [this.newer, new Map<string, string>()];
  }
}

/** A time is the same however it is spelt, and a Date column asks for one row a day. */
function identityIn(type: string): (value: unknown, cell: unknown) => unknown {
  if (!/^(\w+\()*Date/.test(type)) return (value) => value;
  if (!type.includes('DateTime')) return (_, cell) => cell;
  // The rows of one window all have the same time.
  let last: { value: unknown; identity: unknown } | undefined;
  return (value, cell) => {
    if (last && last.value === value) return last.identity;
    const time = value === null ? null : readMoment(value);
    last = { value, identity: time === null || time === readMoment(cell) ? cell : time };
    return last.identity;
  };
}

const shortened = (text: string): string => (text.length > LONGEST_KEY ? hash('sha1', text, 'base64') : text);
