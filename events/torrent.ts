import { z } from 'zod';
import { count, infohash, time } from './fields.js';

export const torrent = z.object({
  type: z.literal('torrent'),
  time,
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
});

/** What `tokenize` adds. It is derived, so reading the JSON form leaves it behind. */
export interface SearchText {
  name: string;
  name_tokens: string[];
  /** The name and every path, a line each. */
  all: string;
  all_tokens: string[];
}

export type Torrent = z.infer<typeof torrent> & { search?: SearchText };
export type TokenizedTorrent = Torrent & { search: SearchText };
