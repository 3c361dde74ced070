import { createReadStream } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { inSlices } from '../base/slices.js';
import { FormatError } from './format-error.js';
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

export async function readTorrentBytes(input: AsyncIterable<Buffer>): Promise<TorrentDetails> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of input) {
    chunks.push(chunk);
    if ((bytes += chunk.length) > MAX_FILE_BYTES) break;
  }
  return unpackTorrentFile(Buffer.concat(chunks));
}

/** Reads a .torrent file's bytes, gzipped or not: caches send gzip without saying so. */
export async function unpackTorrentFile(bytes: Buffer, maxBytes = MAX_FILE_BYTES): Promise<TorrentDetails> {
  const tooLarge = (): FormatError => new FormatError(`it is larger than ${maxBytes / 2 ** 20} MiB`);
  if (bytes.length > maxBytes) throw tooLarge();
  if (bytes.length === 0) throw new FormatError('it is empty');
  if (bytes[0] !== 0x1f || bytes[1] !== 0x8b) return inSlices(torrentFileDetails(bytes));
  const plain = await promisify(gunzip)(bytes, { maxOutputLength: maxBytes }).catch((error: Error) => {
    throw error instanceof RangeError ? tooLarge() : new FormatError(`damaged gzip data: ${error.message}`);
  });
  return inSlices(torrentFileDetails(plain));
}
