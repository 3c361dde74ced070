import { z } from 'zod';
import { defineEvent, type EventOf } from '../engine/event.js';
import { classify, CONTENTS, type Classification } from '../protocols/release-names/classify.js';
import type { SearchText } from '../store/search/tokenize.js';
import { UNDERSTOOD_COLUMNS } from '../store/torrents/rows.js';
import { count, hexDigits, infohash, testHash } from './fields.js';

const fields = {
  infohash,
  infohash_v2: hexDigits(64).optional(),
  name: z.string(),
  raw_name: z.string().optional(),
  comment: z.string().optional(),
  /** The flag of BEP 27. */
  private: z.boolean().optional(),
  /** The metadata was checked against the hash. */
  verified: z.boolean().optional(),
  /** What its source says that it is, which counts for more than what its name suggests. */
  content: z.enum(CONTENTS).optional(),
  /** Absent if its source doesn't say. */
  size: count.optional(),
  files: z.array(z.object({ path: z.string(), size: count })),
  /** What the store or a collection keeps beside the metadata. The fields that a pipeline adds are stored over these. */
  fields: z.record(z.string(), z.string()).optional(),
  /** It was read from the store, so a changed `content` or `comment` is a correction. */
  stored: z.boolean().optional(),
};

export type { SearchText };
export type Torrent = EventOf<'torrent', typeof fields> & { search?: SearchText };
export type TokenizedTorrent = Torrent & { search: SearchText };
export type StoredTorrent = Torrent & { stored: true };

type Described = Pick<Torrent, 'name' | 'files' | 'content'>;

const UNDERSTOOD = ['category', 'season', 'episode', ...UNDERSTOOD_COLUMNS] as const;
const classified = new WeakMap<Described, Classification>();

/** A filter may name several of these fields, and the name is read once for all of them. */
function understood(event: Described): Classification {
  const known = classified.get(event) ?? classify(event);
  classified.set(event, known);
  return known;
}

export const torrent = defineEvent({
  type: 'torrent',
  fields,
  key: ({ infohash }) => infohash,
  size({ name, comment, files, fields }) {
    let characters = name.length + (comment?.length ?? 0);
    for (const file of files) characters += file.path.length + 8;
    for (const field in fields) characters += field.length + (fields[field]?.length ?? 0);
    // The search text and its tokens take several times the memory of the text itself.
    return characters * 8;
  },
  computed: {
    file_count: ({ files }) => files.length || null,
    ...Object.fromEntries(UNDERSTOOD.map((field) => [field, (event: Described) => understood(event)[field]])),
  },
  derived: ['search'],
  variants: {
    'tokenized-torrent':
      'needs torrents to be tokenized, or no search would find them; add the "tokenize" operator before it',
    'stored-torrent': 'takes only torrents as the "torrents" source gives them',
  },
  testDefaults(number, { name = `torrent ${number}`, size = 0, files = [{ path: name, size }] }) {
    const total = (files as Torrent['files']).reduce((sum, file) => sum + file.size, 0);
    return { infohash: testHash(number), name, files, size: total };
  },
});
