import { createReadStream } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { inSlices } from '../base/slices.js';
import { FormatError } from './format-error.js';
import type { Chunks } from './input/chunks.js';
import { decompressed } from './input/decompress.js';
import { torrentFileDetails, type TorrentDetails } from './torrent.js';

/** Piece layers make a v2 file larger than the 30 MiB of metadata that libtorrent accepts. */
const MAX_FILE_MIB = 128;
const MAX_FILE_BYTES = MAX_FILE_MIB * 2 ** 20;

/**
 * The files that `paths` name, and the .torrent and .torrent.gz files in the folders that they name, in name order.
 * Links are followed, each folder once.
 */
export async function* findTorrentFiles(
  paths: readonly string[],
  unreadable: (path: string, error: unknown) => void,
): AsyncGenerator<string> {
  const visited = new Set<string>();
  async function* walk(path: string, wanted: boolean): AsyncGenerator<string> {
    try {
      if (!(await stat(path)).isDirectory()) {
        if (wanted) yield path;
        return;
      }
      const real = await realpath(path);
      if (visited.has(real)) return;
      visited.add(real);
      const entries = await readdir(path, { withFileTypes: true });
      for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
        // macOS leaves "._name" beside each file that it copies to a foreign disk.
        const isTorrent = /^(?!\._).*\.torrent(\.gz)?$/is.test(entry.name);
        const child = join(path, entry.name);
        if (entry.isDirectory()) yield* walk(child, true);
        else if (entry.isSymbolicLink()) yield* walk(child, isTorrent);
        else if (entry.isFile() && isTorrent) yield child;
      }
    } catch (error) {
      if (wanted) unreadable(path, error);
    }
  }
  for (const path of paths) yield* walk(path, true);
}

export function readTorrentFile(path: string): Promise<TorrentDetails> {
  return readTorrentBytes(createReadStream(path));
}

/** Reads a .torrent file's bytes, compressed or not: caches send gzip without saying so. */
export async function readTorrentBytes(input: Chunks, maxBytes = MAX_FILE_BYTES): Promise<TorrentDetails> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  // A torrent says itself where it ends, so what follows it doesn't matter.
  for await (const chunk of decompressed(input, () => undefined)) {
    if ((bytes += chunk.length) > maxBytes) throw new FormatError(`it is larger than ${maxBytes / 2 ** 20} MiB`);
    chunks.push(chunk);
  }
  if (bytes === 0) throw new FormatError('it is empty');
  return inSlices(torrentFileDetails(Buffer.concat(chunks)));
}
