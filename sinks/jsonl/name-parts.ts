import { hash } from 'node:crypto';
import { RejectedError } from '../../base/errors.js';
import type { Placeholder } from '../../engine/expression/placeholders.js';
import type { WeirEvent } from '../../events/index.js';

/** For all of a path's values together. A pending file's name holds them, with each % as three bytes, within 255. */
const MOST_BYTES = 150;
const DIGEST_CHARACTERS = 12;
/** What ends a name on some system, drives a terminal, hides a file or reads as a flag, or passes for a file's number. */
const UNSAFE = /[/\\%:*?"<>|\p{C}\p{Zl}\p{Zp}]|^[-._~ ]|[. ]$|\.(?=\d{5}$)/gu;

const percentEncoded = (text: string): string => Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&');
const bytesOf = (name: string): number => Buffer.byteLength(name.replaceAll('%', '%25'));

/** A value as part of one file's or folder's name. A long one is cut, and told from others by its hash. */
export function asNamePart(value: string, mostBytes = MOST_BYTES): string {
  if (value === '') return 'none';
  const whole = value
    .slice(0, mostBytes + 1)
    .toWellFormed()
    .replace(UNSAFE, percentEncoded);
  if (bytesOf(whole) <= mostBytes) return whole;
  let start = '';
  for (const [unit] of whole.matchAll(/%..|./gsu)) {
    if (bytesOf(start + unit) + 1 + DIGEST_CHARACTERS > mostBytes) break;
    start += unit;
  }
  return `${start}~${hash('sha256', value).slice(0, DIGEST_CHARACTERS)}`;
}

/** What events put into a path. Crawled values could fill a disk with files, so their number has a bound. */
export class NameParts {
  private readonly seen = new Set<string>();

  constructor(
    private readonly placeholders: readonly Placeholder[],
    private readonly maxFiles: number,
  ) {}

  /** A part for each placeholder, joined by slashes. */
  of(event: WeirEvent): string {
    const { placeholders, seen } = this;
    if (placeholders.length === 0) return '';
    const mostBytes = Math.floor(MOST_BYTES / placeholders.length);
    const parts = placeholders.map((placeholder) => asNamePart(placeholder.textFor(event), mostBytes)).join('/');
    if (!seen.has(parts) && seen.size >= this.maxFiles) {
      throw new RejectedError(`its path would be one more than max_files (${this.maxFiles})`);
    }
    seen.add(parts);
    return parts;
  }
}
