import { stringifyJson } from '../../base/json.js';
import { formatTime } from '../../base/time.js';
import { fieldReader } from '../../engine/fields.js';
import type { Row, WeirEvent } from '../../events/index.js';
import { combine, comparable, distinctIn, hasDistinct, resultOf, stateReader, withDistinct } from './figures.js';
import { figuresOf, type Figure, type Options } from './options.js';

/** A longer key counts as several towards the bound. */
const CHARACTERS_PER_KEY = 256;

/** One key's figures in one window: the count, the values of `by`, and then the state of each figure. */
type Group = [count: number, ...rest: unknown[]];

/** One window's groups, and what they count towards the bounds. */
export interface Groups {
  readonly byKey: Map<unknown, Group>;
  keys: number;
  distinct: number;
}

export const noGroups = (): Groups => ({ byKey: new Map(), keys: 0, distinct: 0 });

/** Adds events to the groups of their windows, and turns those into rows. */
export class Tally {
  keys = 0;
  private distinct = 0;
  private readonly figures: Figure[];
  private readonly byReaders: ((event: WeirEvent) => unknown)[];
  private readonly stateReaders: ((event: WeirEvent) => unknown)[];
  /** Where in a group the states begin. */
  private readonly first: number;
  /** What the event at hand makes of each figure, or for `uniq` its value if that is new. */
  private readonly changes: unknown[] = [];

  constructor(
    private readonly options: Options,
    salt: string,
  ) {
    this.figures = figuresOf(options);
    this.byReaders = options.by.map(fieldReader);
    this.stateReaders = this.figures.map((figure) => stateReader(figure, salt));
    this.first = 1 + options.by.length;
  }

  /** Half of a bound is taken. */
  get isCrowded(): boolean {
    return this.keys * 2 > this.options.max_keys || this.distinct * 2 > this.options.max_distinct;
  }

  /** Gives the bound that the event would pass, if any. Then, and when it throws, nothing has changed. */
  add(groups: Groups, event: WeirEvent, isBounded = true): 'max_keys' | 'max_distinct' | undefined {
    const { changes, figures, options, first } = this;
    const key = this.keyOf(event);
    let group = groups.byKey.get(key);
    let distinct = 0;
    for (let index = 0; index < figures.length; index++) {
      const figure = figures[index] as Figure;
      const state = group?.[first + index];
      const value = this.stateReaders[index]?.(event);
      if (figure.kind !== 'uniq') changes[index] = combine(figure, state, value);
      else if (value === undefined || hasDistinct(state, value)) changes[index] = undefined;
      else [changes[index], distinct] = [value, distinct + 1];
    }
    const keys = group ? 0 : typeof key === 'string' ? Math.ceil(key.length / CHARACTERS_PER_KEY) || 1 : 1;
    if (isBounded && distinct > 0 && this.distinct + distinct > options.max_distinct) return 'max_distinct';
    if (isBounded && keys > 0 && this.keys + keys > options.max_keys) return 'max_keys';
    if (!group) groups.byKey.set(key, (group = this.groupFor(event)));
    group[0]++;
    for (let index = 0; index < figures.length; index++) {
      const change = changes[index];
      if (change === undefined) continue;
      group[first + index] = figures[index]?.kind === 'uniq' ? withDistinct(group[first + index], change) : change;
    }
    groups.keys += keys;
    groups.distinct += distinct;
    this.keys += keys;
    this.distinct += distinct;
    return undefined;
  }

  /** It leaves `own` as it is, and uses `reread` up. */
  *rowsOf({ start, own, reread }: { start: number; own: Groups; reread: Groups }): Generator<Row> {
    const { by, count } = this.options;
    const time = formatTime(start);
    if (reread.keys > 0) this.merge(own, reread);
    for (const group of (reread.keys > 0 ? reread : own).byKey.values()) {
      const fields: Record<string, unknown> = { time };
      const values = group.slice(1, this.first);
      by.forEach((name, index) => (fields[name] = values[index]));
      if (count !== undefined) fields[count] = group[0];
      this.figures.forEach((figure, index) => (fields[figure.name] = resultOf(figure, group[this.first + index])));
      const key = values.map((value) => (typeof value === 'string' ? value : stringifyJson(value))).join(' ');
      yield { type: 'row', time: start, key, fields };
    }
  }

  /** Counts groups that an earlier run saved towards the bounds. */
  remember({ keys, distinct }: Groups): void {
    this.keys += keys;
    this.distinct += distinct;
  }

  forget({ keys, distinct }: Groups): void {
    this.keys -= keys;
    this.distinct -= distinct;
  }

  private merge(from: Groups, into: Groups): void {
    for (const [key, group] of from.byKey) {
      const target = into.byKey.get(key);
      into.byKey.set(key, target ?? group);
      if (!target) continue;
      target[0] += group[0];
      for (const [index, figure] of this.figures.entries()) {
        const at = this.first + index;
        if (figure.kind !== 'uniq') target[at] = combine(figure, target[at], group[at]);
        else target[at] = new Set([...distinctIn(target[at]), ...distinctIn(group[at])]);
      }
    }
  }

  private keyOf(event: WeirEvent): unknown {
    const { byReaders } = this;
    if (byReaders.length > 1) return stringifyJson(byReaders.map((read) => read(event) ?? null));
    return comparable(byReaders[0]?.(event) ?? null);
  }

  private groupFor(event: WeirEvent): Group {
    // Made at its full length, since an array that grows takes spare memory.
    const group = new Array<unknown>(this.first + this.figures.length).fill(undefined) as Group;
    group[0] = 0;
    this.byReaders.forEach((read, index) => (group[1 + index] = read(event) ?? null));
    return group;
  }
}
