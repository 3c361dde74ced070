import { hash } from 'node:crypto';
import { z } from 'zod';
import type { Entry, Value } from '../config/document.js';
import { matchName, unknownName } from '../../base/names.js';
import type { Problems } from '../config/problems.js';
import { entriesOf, mapEntries, ValueReader } from '../config/values.js';
import { EVENT_SCHEMAS, type EventType, type WeirEvent } from '../../events/index.js';
import { parseTime } from '../../base/time.js';
import { duration } from '../../base/quantities.js';

type GivenType = keyof typeof EVENT_SCHEMAS;
type Fields = Record<string, unknown>;

/** Where the virtual clock starts, in milliseconds, unless the events bring their own times. */
export const START = Date.UTC(2026, 0, 1);
const TYPES = Object.keys(EVENT_SCHEMAS) as GivenType[];
const NOBODY = '0'.repeat(16);
const WHEN = { at: duration.optional(), time: z.iso.datetime({ offset: true }).transform(parseTime).optional() };

/** What a case may leave out. Each event gets a hash and a name of its own. */
const DEFAULTS: Record<GivenType, (number: number, given: Fields) => Fields> = {
  sighting: (id) => ({ id, kind: 'announce', client: '', peer: NOBODY }),
  magnet: (number) => ({ place: `input:${number}`, peers: [] }),
  torrent(number, { name = `torrent ${number}`, size = 0, files = [{ path: name, size }] }) {
    return { name, files, size: (files as { size: number }[]).reduce((sum, file) => sum + file.size, 0) };
  },
  swarm: () => ({ seeders: 0, leechers: 0 }),
  traffic: () => ({
    ...{ observer: NOBODY, method: 'ping', direction: 'in', family: 'ipv4', client: '', messages: 1 },
    by_second: [1, ...Array<number>(59).fill(0)],
  }),
  user: (number, { name = `user${number}` }) => ({ site: 'site', name, level: 0, path: [name], status: 'fetched' }),
  friendship: (number) => ({ site: 'site', user: 'user0', friend: `user${number}` }),
};

export interface GivenEvents {
  events: WeirEvent[];
  /** The time that `at` counts from, in milliseconds. */
  start: number;
}

/** Reads events in their JSON form. One without `time` or `at` comes at the same time as the one before. */
export function readGivenEvents(
  items: readonly Value[],
  allowed: readonly EventType[] | undefined,
  problems: Problems,
): GivenEvents {
  const events: WeirEvent[] = [];
  let start = START;
  for (const [index, item] of items.entries()) {
    const type = typeOf(item, allowed, problems);
    const given = type && readFields(item, type, problems);
    if (!type || !given) continue;
    const { at, time, ...fields } = given as Fields & { at?: number; time?: number };
    if (index === 0 && time !== undefined) start = Math.floor(time / 1000);
    const when = time ?? (at === undefined ? (events.at(-1)?.time ?? start * 1000) : Math.round((start + at) * 1000));
    const defaults = { infohash: hash('sha1', String(index + 1)), ...DEFAULTS[type](index + 1, fields) };
    const event = EVENT_SCHEMAS[type].safeParse({ ...defaults, ...fields, time: when });
    if (event.success) events.push(event.data);
    else
      problems.add(item.at, event.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '));
  }
  return { events, start };
}

function typeOf(item: Value, allowed: readonly EventType[] | undefined, problems: Problems): GivenType | undefined {
  const entries = mapEntries(item, 'an event, such as { type: sighting, kind: announce }', problems);
  const value = entries.find(({ key }) => matchName(key, ['type']))?.value;
  const types = TYPES.filter((type) => allowed?.includes(type) ?? true);
  if (value?.kind !== 'scalar') {
    if (item.kind === 'map') problems.add(item.at, `an event needs a "type": ${types.join(', ')}`);
    return undefined;
  }
  const type = matchName(value.text, TYPES);
  if (type && types.includes(type)) return type;
  problems.add(
    value.at,
    type ? `no ${type} comes here, only ${types.join(', ')}` : unknownName('type', value.text, types),
  );
  return undefined;
}

function readFields(item: Value, type: GivenType, problems: Problems): Fields | undefined {
  // `v` and `search` are let through, so that a line from the jsonl sink can be pasted.
  const schema = (EVENT_SCHEMAS[type] as z.ZodObject).partial().extend({ ...WHEN, type: z.enum([type]) });
  const names = [...Object.keys(schema.shape), 'v', 'search'];
  const entries = Object.values(entriesOf(item, `${type} field`, names, problems)) as Entry[];
  return new ValueReader(type, { kind: 'map', at: item.at, entries }, problems).read(schema);
}
