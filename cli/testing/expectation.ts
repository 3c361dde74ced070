import { z } from 'zod';
import { itemsOf, type Value } from '../../engine/config/document.js';
import type { Place, Problems } from '../../engine/config/problems.js';
import { entriesOf, mapEntries, ValueReader } from '../../engine/config/values.js';
import { matchName } from '../../base/names.js';
import { duration } from '../../base/quantities.js';

/** Some of an event's fields. */
export interface Pattern {
  fields: Extract<Value, { kind: 'map' }>;
  /** When it should leave the stream, in milliseconds from the start. */
  leavesAt: number | undefined;
}

/** What should leave a stream: `exactly` these in order, or else `count` events, with `contains` among them. */
export interface Expectation {
  at: Place;
  exactly?: Pattern[] | undefined;
  count?: number | undefined;
  contains?: Pattern[] | undefined;
}

export function readExpectation(value: Value, problems: Problems): Expectation {
  const { at } = value;
  const patternsOf = (list: Value | undefined): Pattern[] => itemsOf(list).map((item) => readPattern(item, problems));
  if (value.kind === 'list') return { at, exactly: patternsOf(value) };
  const before = problems.count;
  const keys = value.kind === 'map' ? entriesOf(value, 'expectation', ['count', 'contains'], problems) : {};
  const count = keys.count && new ValueReader('count', keys.count.value, problems).read(z.int().min(0));
  const contains = patternsOf(keys.contains?.value);
  if (count === undefined && contains.length === 0 && problems.count === before) {
    problems.add(at, 'expected a list of events, [] for none, or a map with "count" or "contains"');
  }
  return { at, count, contains };
}

function readPattern(item: Value, problems: Problems): Pattern {
  const entries = mapEntries(item, "some of an event's fields, such as { name: Sintel }", problems);
  const timing = entries.find(({ key }) => matchName(key, ['at']));
  return {
    fields: { kind: 'map', at: item.at, entries: entries.filter((entry) => entry !== timing) },
    leavesAt: timing && new ValueReader('at', timing.value, problems).read(duration),
  };
}
