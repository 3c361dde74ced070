import { hash } from 'node:crypto';
import { RejectedError } from '../../base/errors.js';
import { formatTime } from '../../base/time.js';
import { fieldReader, isTimeField } from '../../engine/fields.js';
import type { Row, WeirEvent } from '../../events/index.js';
import { figuresOf, type Figure, type Options } from './options.js';

/** A longer key counts as several towards the bound, and a longer distinct value is kept as its hash. */
const CHARACTERS_PER_KEY = 256;
const LONGEST_VALUE = 64;
const NUMBER = /^\s*[-+]?\d+(\.\d+)?(e[-+]?\d+)?\s*$/i;

/** One key's figures in one window. `uniq` keeps its first value bare, since most keys never get a second. */
interface Group {
  by: unknown[];
  count: number;
  figures: unknown[];
}

/** One window's groups, and what they count towards the bounds. */
export class Groups {
  readonly byKey = new Map<unknown, Group>();
  keys = 0;
  distinct = 0;
}

/** Adds events to the groups of their windows, and turns those into rows. */
export class Tally {
  keys = 0;
  distinct = 0;
  private readonly figures: Figure[];
  private readonly byReaders: ((event: WeirEvent) => unknown)[];
  private readonly valueReaders: ((event: WeirEvent) => unknown)[];
  private readonly values: unknown[] = [];

  constructor(private readonly options: Options) {
    this.figures = figuresOf(options);
    this.byReaders = options.by.map(fieldReader);
    this.valueReaders = this.figures.map(valueReader);
  }

  /** Half of a bound is taken. */
  get isCrowded(): boolean {
    return this.keys * 2 > this.options.max_keys || this.distinct * 2 > this.options.max_distinct;
  }

  /** Gives the bound that the event would pass, if any. Then, and when it throws, nothing has changed. */
  add(groups: Groups, event: WeirEvent): 'max_keys' | 'max_distinct' | undefined {
    const { values, figures, options } = this;
    for (let index = 0; index < figures.length; index++) values[index] = this.valueReaders[index]?.(event);
    const key = this.keyOf(event);
    let group = groups.byKey.get(key);
    const spare = options.max_distinct - this.distinct;
    if (spare < figures.length && this.newValuesFor(group) > spare) return 'max_distinct';
    if (!group) {
      const weight = typeof key === 'string' ? Math.ceil(key.length / CHARACTERS_PER_KEY) || 1 : 1;
      if (this.keys + weight > options.max_keys) return 'max_keys';
      this.keys += weight;
      groups.keys += weight;
      group = { by: this.byOf(event), count: 0, figures: figures.map(() => undefined) };
      groups.byKey.set(key, group);
    }
    group.count++;
    for (let index = 0; index < figures.length; index++) {
      if (values[index] !== undefined) this.include(groups, group.figures, index, values[index]);
    }
    return undefined;
  }

  *rowsOf(groups: Groups, start: number): Generator<Row> {
    const { by, count } = this.options;
    const time = formatTime(start);
    for (const group of groups.byKey.values()) {
      const fields: Record<string, unknown> = { time };
      by.forEach((name, index) => (fields[name] = group.by[index]));
      if (count !== undefined) fields[count] = group.count;
      this.figures.forEach((figure, index) => (fields[figure.name] = resultOf(figure, group.figures[index])));
      const key = group.by.map((value) => (typeof value === 'string' ? value : JSON.stringify(value))).join(' ');
      yield { type: 'row', time: start, key, fields };
    }
  }

  forget(groups: Groups): void {
    this.keys -= groups.keys;
    this.distinct -= groups.distinct;
    groups.byKey.clear();
  }

  private keyOf(event: WeirEvent): unknown {
    const { byReaders } = this;
    if (byReaders.length > 1) return JSON.stringify(this.byOf(event));
    return comparable(byReaders[0]?.(event) ?? null);
  }

  private byOf(event: WeirEvent): unknown[] {
    return this.byReaders.map((read) => read(event) ?? null);
  }

  private include(groups: Groups, states: unknown[], index: number, value: unknown): void {
    const state = states[index];
    const kind = this.figures[index]?.kind;
    if (kind === 'uniq') {
      if (holds(state, value)) return;
      if (state instanceof Set) state.add(value);
      else states[index] = state === undefined ? value : new Set([state, value]);
      this.distinct++;
      groups.distinct++;
    } else if (state === undefined) states[index] = value;
    else if (kind === 'sum') states[index] = (state as number) + (value as number);
    else states[index] = Math[kind === 'min' ? 'min' : 'max'](state as number, value as number);
  }

  private newValuesFor(group: Group | undefined): number {
    return this.values.filter(
      (value, index) =>
        this.figures[index]?.kind === 'uniq' && value !== undefined && !holds(group?.figures[index], value),
    ).length;
  }
}

const holds = (state: unknown, value: unknown): boolean => (state instanceof Set ? state.has(value) : state === value);

/** Lists and maps are equal by their content. */
const comparable = (value: unknown): unknown =>
  value && typeof value === 'object' ? `\0${JSON.stringify(value)}` : value;

/** Gives undefined for an event without the field, which the figure then leaves out. */
function valueReader({ kind, field }: Figure): (event: WeirEvent) => unknown {
  if (isTimeField(field)) return ({ time }) => time;
  const read = fieldReader(field);
  if (kind === 'uniq') {
    return (event) => {
      const value = comparable(read(event) ?? undefined);
      return typeof value === 'string' && value.length > LONGEST_VALUE ? hash('sha256', value, 'base64') : value;
    };
  }
  return (event) => {
    const value = read(event) ?? undefined;
    if (value === undefined || Number.isFinite(value)) return value;
    if (typeof value === 'string' && NUMBER.test(value)) return Number(value);
    throw new RejectedError(`${kind} of ${field}: expected a number, not ${JSON.stringify(value).slice(0, 100)}`);
  };
}

function resultOf({ kind, field }: Figure, state: unknown): unknown {
  if (kind === 'uniq') return state instanceof Set ? state.size : Number(state !== undefined);
  if (state === undefined) return kind === 'sum' ? 0 : null;
  return isTimeField(field) ? formatTime(state as number) : state;
}
