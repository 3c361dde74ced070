import { mkdir, open, type FileHandle } from 'node:fs/promises';
import { dirname } from 'node:path';
import { syncFolder } from './files.js';

const SEARCH_BYTES = 64 * 1024;
export const NEWLINE = Buffer.from('\n');

/** Opens a file to add to and to read, and makes it and its folder if need be. */
export async function openToAppend(path: string, mode?: number): Promise<FileHandle> {
  await mkdir(dirname(path), { recursive: true });
  const file = await open(path, 'a+', mode);
  // A folder that can be written but not read can't be opened for this.
  if ((await file.stat()).size === 0) await syncFolder(dirname(path)).catch(() => undefined);
  return file;
}

/** In one call where the system allows, so that two writers of a file never cut into each other's lines. */
export async function appendAll(file: FileHandle, bytes: Buffer): Promise<void> {
  for (let done = 0; done < bytes.length;) done += (await file.write(bytes, done)).bytesWritten;
}

export async function bytesAt(file: FileHandle, start: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, start);
  return buffer.subarray(0, bytesRead);
}

/** Where the last `mark` in the file ends, or 0 without one. */
export async function endOfLast(file: FileHandle, mark: Buffer): Promise<number> {
  for (let end = (await file.stat()).size; end > 0; end -= SEARCH_BYTES) {
    const start = Math.max(0, end - SEARCH_BYTES - mark.length);
    const index = (await bytesAt(file, start, end - start)).lastIndexOf(mark);
    if (index >= 0) return start + index + mark.length;
  }
  return 0;
}
