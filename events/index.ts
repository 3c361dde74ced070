import { friendship, user, type Friendship, type User } from './friends.js';
import { magnet, type Magnet } from './magnet.js';
import type { Row } from './row.js';
import { sighting, type Sighting } from './sighting.js';
import { swarm, type Swarm } from './swarm.js';
import { torrent, type SearchText, type TokenizedTorrent, type Torrent } from './torrent.js';
import { traffic, type Traffic } from './traffic.js';

export type { Friendship, Magnet, Row, SearchText, Sighting, Swarm, TokenizedTorrent, Torrent, Traffic, User };

export type WeirEvent = Sighting | Magnet | Torrent | Swarm | Traffic | User | Friendship | Row;
export type EventType = WeirEvent['type'];

/** What a pipeline's check follows through the streams: the types, with torrents told apart by `tokenize`. */
export type EventKind = EventType | 'tokenized-torrent';
export type EventOfKind<Kind extends EventKind> = Kind extends 'tokenized-torrent'
  ? TokenizedTorrent
  : Extract<WeirEvent, { type: Kind }>;

export const EVENT_SCHEMAS = { sighting, magnet, torrent, swarm, traffic, user, friendship };
export const EVENT_TYPES = [...Object.keys(EVENT_SCHEMAS), 'row'] as EventType[];
export const EVENT_KINDS: readonly EventKind[] = [...EVENT_TYPES, 'tokenized-torrent'];

export function typeOfKind(kind: EventKind): EventType {
  return kind === 'tokenized-torrent' ? 'torrent' : kind;
}

/** The names of a kind's fields. A row's are not known before it runs. */
export function fieldsOf(kind: EventKind): string[] | undefined {
  const type = typeOfKind(kind);
  if (type === 'row') return undefined;
  return [...Object.keys(EVENT_SCHEMAS[type].shape), ...(type === 'torrent' ? ['file_count'] : [])];
}

/** An event's own fields are found in any letter case. */
export function fieldOf(event: WeirEvent, field: string): unknown {
  if (event.type === 'row') return event.fields[field];
  const name = field.toLowerCase();
  return event.type === 'torrent' && name === 'file_count'
    ? event.files.length
    : (event as Record<string, unknown>)[name];
}

/** What an event is about. Events with one key belong together, as on one Kafka partition. */
export function keyOf(event: WeirEvent): string {
  switch (event.type) {
    case 'user':
      return `${event.site}/${event.name}`;
    case 'friendship':
      return `${event.site}/${event.user}`;
    case 'traffic':
      return event.observer;
    case 'row':
      return event.key;
    default:
      return event.infohash;
  }
}

const SMALL_EVENT_BYTES = 256;

/** Roughly the memory an event takes, for the bounds on batches and queues. */
export function sizeOf(event: WeirEvent): number {
  if (event.type === 'row') return SMALL_EVENT_BYTES + JSON.stringify(event.fields).length;
  if (event.type !== 'torrent') return SMALL_EVENT_BYTES;
  let characters = event.name.length + (event.comment?.length ?? 0);
  for (const file of event.files) characters += file.path.length + 8;
  // The search text and its tokens take several times the room of the text itself.
  return SMALL_EVENT_BYTES + characters * 8;
}
