import { z } from 'zod';
import { RejectedError } from '../../base/errors.js';
import { LATEST_TIME } from '../../base/time.js';
import type { EventType, Torrent, WeirEvent } from '../../events/index.js';
import { eventOfLetter, isEventJson, isObject, readBack } from '../../events/read-back.js';
import { torrent } from '../../events/torrent.js';
import { parseTime } from '../../base/time.js';
import { parseMagnetOrHash } from '../../protocols/magnet.js';

/** A line's JSON as an event: Weir's own form, a dead letter or a bare torrent row, which is dated `now` if need be. */
export function eventOf(json: unknown, now: () => number, types: readonly EventType[] = []): WeirEvent {
  if (!isObject(json)) throw new RejectedError('expected one JSON object on each line');
  if ('failed_at' in json && 'event' in json) return eventOfLetter(json, types, now);
  if ('failed_at' in json && typeof json.input === 'string') {
    if (json.input.startsWith('{')) return eventOf(JSON.parse(json.input), now, types);
    throw new RejectedError(`this dead letter holds no event: ${String(json.reason)}`);
  }
  return types.includes('row') || 'v' in json || isEventJson(json) ? readBack(json, types, now) : torrentOf(json, now);
}

/** What exports call each field, without case, hyphens and underscores. The first that a row has counts. */
const ROW_NAMES = {
  hash: ['infohash', 'hash', 'magnet'],
  infohash_v2: ['infohashv2'],
  name: ['name', 'title'],
  size: ['size', 'length', 'totalsize', 'sizebytes'],
  files: ['files'],
  added: ['added', 'time'],
};
const FILE_NAMES = { path: ['path', 'name'], size: ['size', 'length'] };

function renamed(names: Record<string, string[]>): (json: unknown) => unknown {
  const fields = Object.entries(names);
  return (json) => {
    if (!isObject(json)) return json;
    const given = new Map(Object.entries(json).map(([key, value]) => [key.toLowerCase().replace(/[-_ ]/g, ''), value]));
    const valueOf = (aliases: string[]): unknown =>
      aliases.map((alias) => given.get(alias)).find((value) => value !== undefined && value !== null && value !== '');
    return Object.fromEntries(fields.map(([field, aliases]) => [field, valueOf(aliases)]));
  };
}

/** Databases export 64-bit numbers as text. */
const bytes = z.preprocess(
  (value) => (typeof value === 'string' && /^\s*\d+\s*$/.test(value) ? Number(value) : value),
  z.int('expected a whole number of bytes').min(0),
);
const path = z.union([z.string(), z.array(z.string()).transform((parts) => parts.join('/'))], 'expected a path');
const NO_HASH = 'expected an info-hash in hex or base32, or a magnet link';

/** Databases print `2026-05-01 12:00:00+00`. */
function asIso(value: unknown): unknown {
  if (typeof value !== 'string') return value;
  const [, day, time, hours, minutes = '00'] =
    /^(\S+)[ T]([\d:.]+) ?(?:Z|([+-]\d\d):?(\d\d)?)$/.exec(value.trim().toUpperCase()) ?? [];
  return day ? `${day}T${time}${hours ?? '+00'}:${minutes}` : value;
}

const row = z.preprocess(
  renamed(ROW_NAMES),
  z.object({
    hash: z.string(NO_HASH).transform(parseMagnetOrHash).pipe(z.string(NO_HASH)),
    infohash_v2: z.string().toLowerCase().optional().pipe(torrent.schema.shape.infohash_v2),
    name: z.union([z.string(), z.int().transform(String)], "expected the torrent's name"),
    size: bytes.optional(),
    files: z
      .array(z.preprocess(renamed(FILE_NAMES), z.object({ path, size: bytes })), 'expected a list of { path, size }')
      .default([]),
    added: z
      .preprocess(
        asIso,
        z.iso.datetime({ offset: true, error: 'expected a time with its zone, such as 2026-05-01T12:00:00Z' }),
      )
      .transform(parseTime)
      .refine((time) => time >= 0 && time <= LATEST_TIME, 'expected a time from 1970 to 2148')
      .optional(),
  }),
);

function torrentOf(json: unknown, now: () => number): Torrent {
  const { data, error } = row.safeParse(json);
  if (!data) throw new RejectedError(`${error.issues[0]?.path.join('.')}: ${error.issues[0]?.message}`);
  const { hash, infohash_v2, name, files, added } = data;
  if (data.size === undefined && files.length === 0) throw new RejectedError('a row needs its size or its files');
  const size = data.size ?? files.reduce((sum, file) => sum + file.size, 0);
  return {
    type: 'torrent',
    time: added ?? now(),
    infohash: hash,
    ...(infohash_v2 && { infohash_v2 }),
    name,
    size,
    files,
  };
}
