import { z } from 'zod';
import { RejectedError } from '../base/errors.js';
import { defineEvent, type EventOf } from '../engine/event.js';
import { count, infohash, testHash } from './fields.js';
import { storeTorrents } from './tables/torrents.js';

const fields = {
  infohash,
  infohash_v2: z
    .string()
    .regex(/^[0-9a-f]{64}$/, 'expected 64 lower-case hex digits')
    .optional(),
  name: z.string(),
  raw_name: z.string().optional(),
  comment: z.string().optional(),
  size: count,
  files: z.array(z.object({ path: z.string(), size: count })),
};

/** What `tokenize` adds. */
export interface SearchText {
  name: string;
  name_tokens: string[];
  /** The name and every path, a line each. */
  all: string;
  all_tokens: string[];
}

export type Torrent = EventOf<'torrent', typeof fields> & { search?: SearchText };
export type TokenizedTorrent = Torrent & { search: SearchText };

export const torrent = defineEvent({
  type: 'torrent',
  fields,
  key: ({ infohash }) => infohash,
  size({ name, comment, files }) {
    let characters = name.length + (comment?.length ?? 0);
    for (const file of files) characters += file.path.length + 8;
    // The search text and its tokens take several times the room of the text itself.
    return characters * 8;
  },
  computed: { file_count: ({ files }) => files.length },
  derived: ['search'],
  variants: {
    'tokenized-torrent':
      'needs torrents to be tokenized, or no search would find them; add the "tokenize" operator before it',
  },
  testDefaults(number, { name = `torrent ${number}`, size = 0, files = [{ path: name, size }] }) {
    const total = (files as Torrent['files']).reduce((sum, file) => sum + file.size, 0);
    return { infohash: testHash(number), name, files, size: total };
  },
  write(connection, torrents: readonly Torrent[]) {
    if (torrents.some(({ search }) => !search)) throw new RejectedError('a torrent must pass "tokenize" first');
    return storeTorrents(connection, torrents as readonly TokenizedTorrent[]);
  },
});
