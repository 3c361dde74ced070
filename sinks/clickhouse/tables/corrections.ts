// A pipeline may change the metadata of a torrent that it has read from the store. Each change is stored or refused.

import { isDeepStrictEqual } from 'node:util';
import { RejectedError } from '../../../base/errors.js';
import { RejectedEvents } from '../../../engine/rejected-events.js';
import type { Swarm, Torrent } from '../../../events/index.js';
import type { Connection } from '../../../store/connection/connection.js';
import { merged, type Metadata } from '../../../store/torrents/merge.js';
import { storedCopies, withFiles } from '../../../store/torrents/stored.js';
import { storeTorrents } from '../../../store/torrents/write.js';
import type { Destination } from './destination.js';
import { writeTorrents } from './torrents.js';

type Copy = Metadata & Pick<Torrent, 'files'>;

const METADATA = ['name', 'raw_name', 'files', 'size', 'private', 'infohash_v2'] as const;

export async function writeAndCorrectTorrents(
  to: Destination,
  events: readonly Torrent[],
  swarms: readonly Swarm[],
): Promise<void> {
  const corrections = await correctionsIn(to.connection, events);
  await writeTorrents(to, events, swarms);
  if (corrections.length > 0) await storeTorrents(to.connection, corrections, to.written);
}

/** Throws for the events with a change that the store would not keep. */
async function correctionsIn(connection: Connection, events: readonly Torrent[]): Promise<Copy[]> {
  // Only a torrent that is as the source gave it may skip `tokenize`, so adding fields costs no comparison.
  const suspects = new Map<string, Torrent[]>();
  for (const event of events) {
    if (!event.stored || !event.search) continue;
    if (!suspects.get(event.infohash)?.push(event)) suspects.set(event.infohash, [event]);
  }
  if (suspects.size === 0) return [];
  const corrections: Copy[] = [];
  const refusals = new Map<Torrent, RejectedError>();
  const copies = await storedCopies(connection, [...suspects.keys()]);
  for await (const batch of withFiles(connection, [...copies.values()])) {
    for (const kept of batch) {
      for (const event of suspects.get(kept.infohash) ?? []) {
        // A crawl has brought the true metadata since the event was read.
        if (kept.verified && !event.verified) continue;
        const given = asCorrection(event);
        if (differences(given, kept).length === 0) continue;
        const lost = differences(given, merged<Copy>(kept, given));
        if (lost.length > 0) refusals.set(event, refusal(lost, kept));
        else corrections.push(given);
      }
    }
  }
  if (refusals.size > 0) throw new RejectedEvents(refusals);
  return corrections;
}

function asCorrection(event: Torrent): Copy {
  const file_count = event.files.length || null;
  const size = event.size ?? event.files.reduce((sum, file) => sum + file.size, 0);
  return { ...event, file_count, size: size === 0 && !file_count ? null : size, corrected: true };
}

/** The store has an empty value where an event leaves the field out. */
function differences(one: Copy, other: Copy): string[] {
  return METADATA.filter((field) => (one[field] || other[field]) && !isDeepStrictEqual(one[field], other[field]));
}

function refusal(fields: readonly string[], { verified }: Copy): RejectedError {
  const reason = verified
    ? 'it is verified, and its hash stands for that metadata'
    : 'that would lose what the store knows of it';
  return new RejectedError(
    `can't change this torrent's ${fields.join(' and ')}: ${reason}. Put the new value in a field of another name`,
  );
}
