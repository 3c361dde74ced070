import { readFileSync, statSync } from 'node:fs';
import type { FieldShape } from '../../engine/known-fields.js';
import { decompressWhole } from '../../protocols/input/decompress.js';

export interface TableOptions {
  by: string[];
  key?: string[] | undefined;
  fields?: string[] | undefined;
  encoding?: string | undefined;
}

/** A file or a result that `lookup` has read. */
export interface Table {
  fields: readonly string[];
  /** What each of `fields` holds. */
  shapes: readonly FieldShape[];
  /** A value, or undefined, for each of `fields`. Undefined if it has nothing for this key. */
  find(key: readonly unknown[]): readonly unknown[] | undefined;
}

/** Read at once, since a pipeline's check needs its columns. */
export function readUpTo(file: string, mebibytes: number): Buffer {
  const status = statSync(file);
  if (!status.isFile()) throw new Error('it is not a regular file');
  if (status.size > mebibytes * 2 ** 20) throw new Error(`it is larger than ${mebibytes} MiB`);
  return decompressWhole(readFileSync(file), mebibytes * 2 ** 20);
}
