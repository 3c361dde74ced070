import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { STANDARD_INPUT } from '../../base/input-file.js';
import { CaptureReader } from '../../protocols/capture/reader.js';
import { decompressed } from '../../protocols/input/decompress.js';

/** The files' size, or nothing if one is a pipe. A missing file is reported when its turn comes. */
export async function bytesIn(paths: readonly string[]): Promise<number | undefined> {
  let total = 0;
  for (const path of paths) {
    const file = await stat(path).catch(() => undefined);
    if (path === STANDARD_INPUT || (file && !file.isFile() && !file.isDirectory())) return undefined;
    total += file?.size ?? 0;
  }
  return total;
}

/** Reads the files through, and counts the records whose time is wanted. */
export async function recordsIn(
  paths: readonly string[],
  isWanted: (time: number) => boolean,
  signal: AbortSignal,
): Promise<number> {
  let records = 0;
  for (const path of paths) {
    const reader = new CaptureReader();
    try {
      for await (const chunk of decompressed(createReadStream(path, { signal }))) {
        reader.push(chunk);
        for (let record = reader.next(); record; record = reader.next()) if (isWanted(record.time)) records++;
      }
    } catch {
      // The replay stops at the same damage, and reports it.
    }
  }
  return records;
}
