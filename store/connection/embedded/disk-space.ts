import { statfsSync } from 'node:fs';
import { QueryError } from '../connection.js';
import type { Request } from './request.js';

/** New rows leave this much of the disk free, or a twentieth of a small one, for merges and for removing rows. */
const RESERVE_BYTES = 128 * 2 ** 20;
/** Enough for the small files that a removal starts with. */
export const LEAST_BYTES = 256 * 2 ** 10;
const LEAST_INODES = 100;
export const NOT_ENOUGH_SPACE = 243;

export interface DiskSpace {
  free: number;
  reserve: number;
}

export function diskSpaceIn(folder: string): DiskSpace {
  const { bavail, blocks, bsize, files, ffree } = statfsSync(folder);
  // Some file systems don't count their inodes.
  const free = files > 0 && ffree < LEAST_INODES ? 0 : bavail * bsize;
  return { free, reserve: Math.min(RESERVE_BYTES, (blocks * bsize) / 20) };
}

/** The free bytes that a request must find. On a full disk ClickHouse would write empty files without a word. */
export function bytesNeededBy(request: Request, folder: string): number {
  // The rows are first written to a file, and then to the table.
  if (request.kind === 'insert') return diskSpaceIn(folder).reserve + 2 * request.body.length;
  const verb = /^\s*(\w*)/.exec(request.sql)?.[1]?.toUpperCase() ?? '';
  if (['INSERT', 'OPTIMIZE', 'RESTORE'].includes(verb) && !/^\s*INSERT\s+INTO\s+FUNCTION/i.test(request.sql)) {
    return diskSpaceIn(folder).reserve;
  }
  return ['ALTER', 'CREATE', 'DELETE', 'TRUNCATE'].includes(verb) ? LEAST_BYTES : 0;
}

export function diskFull(folder: string): QueryError {
  return new QueryError(`no space left on the disk of ${folder}`, NOT_ENOUGH_SPACE);
}
