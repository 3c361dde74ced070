// Which of two copies of a torrent stays, and what it takes from the other.

import type { Content } from '../../protocols/release-names/classify.js';

/** A torrent without its list of files. */
export interface Metadata {
  /** Microseconds since 1970. */
  time: number;
  infohash: string;
  infohash_v2?: string | undefined;
  name: string;
  raw_name?: string | undefined;
  comment?: string | undefined;
  /** What its source said that it is. */
  content?: Content | undefined;
  private?: boolean | undefined;
  /** It was checked against its hash. */
  verified?: boolean | undefined;
  /** It was read from the store, so what a pipeline has changed in it is a correction. */
  stored?: boolean | undefined;
  /** A pipeline has changed its name, files or size. It replaces an unverified copy that is no better. */
  corrected?: boolean | undefined;
  size: number | null;
  file_count: number | null;
}

/** Only a .torrent file says how a name that isn't UTF-8 is encoded, so one copy's may be garbled and another's not. */
export function qualityOf({ verified, file_count, name, size }: Metadata): number {
  return (
    8 * Number(verified ?? false) +
    4 * Number(file_count !== null) +
    2 * Number(!name.includes('\ufffd')) +
    Number(size !== null)
  );
}

/** The better copy, or of equals `kept` unless `other` corrects it, with the earlier date and what only the other says. */
export function merged<Copy extends Metadata>(kept: Copy, other: Copy): Copy {
  const lead = qualityOf(other) - qualityOf(kept);
  const [winner, loser] = lead > 0 || (lead === 0 && other.corrected && !kept.verified) ? [other, kept] : [kept, other];
  const additions: Partial<Metadata> = {
    ...(loser.time < winner.time && { time: loser.time }),
    ...(loser.comment && !winner.comment && { comment: loser.comment }),
    ...(loser.content && !winner.content && { content: loser.content }),
    // Verified metadata would have these itself.
    ...(loser.private && !winner.private && !winner.verified && { private: true }),
    ...(loser.infohash_v2 && !winner.infohash_v2 && !winner.verified && { infohash_v2: loser.infohash_v2 }),
    ...(other.stored && other.content && other.content !== kept.content && { content: other.content }),
    ...(other.stored && other.comment !== undefined && other.comment !== kept.comment && { comment: other.comment }),
  };
  return Object.keys(additions).length > 0 ? { ...winner, ...additions } : winner;
}
