import { RejectedError } from '../base/errors.js';
import { readMoment } from '../base/time.js';
import { definitionOf, fromJson, type EventType, type Row, type WeirEvent } from './index.js';

type Json = Record<string, unknown>;

export function isObject(json: unknown): json is Json {
  return typeof json === 'object' && json !== null && !Array.isArray(json);
}

/** Another program's row may have a `type` or a `v` too. */
export function isEventJson(json: Json): boolean {
  return 'time' in json && 'type' in json && ('v' in json || definitionOf(String(json.type)) !== undefined);
}

/** A row's JSON form is its fields alone. Its time is that of a field `time` where there is one, and `now` otherwise. */
export function rowOf(fields: Json, now: () => number, key = ''): Row {
  const time = typeof fields.time === 'string' ? readMoment(fields.time) : undefined;
  return { type: 'row', time: time ?? now(), key, fields };
}

/** What a sink wrote, for a source that was asked for `types`. */
export function readBack(json: unknown, types: readonly EventType[], now: () => number, key?: string): WeirEvent {
  const isRow = types.includes('row') && isObject(json) && !('v' in json && isEventJson(json));
  return isRow ? rowOf(json, now, key) : fromJson(json);
}

/** The event in a line of the dead letters. A row's time and key stand beside it. */
export function eventOfLetter(letter: Json, types: readonly EventType[], now: () => number): WeirEvent {
  if (!isObject(letter.about) || !isObject(letter.event)) return readBack(letter.event, types, now);
  if (!types.includes('row')) throw new RejectedError('this dead letter holds a row; add row to the source\'s "types"');
  const { time, key } = letter.about;
  return { type: 'row', time: readMoment(String(time)) ?? now(), key: String(key), fields: letter.event };
}
