import { stat } from 'node:fs/promises';
import { causeOf, WeirError } from '../../base/errors.js';
import type { Stage } from '../../engine/stage.js';
import { findTorrentFiles, readTorrentFile } from '../../protocols/torrent-files.js';
import { dhtHashes } from '../../protocols/torrent.js';
import type { Found, Job, Strategy } from './job.js';

const MAX_HASHES = 2_000_000;

/** A folder of .torrent files, read once at the start. Only their paths stay in memory. */
export class FolderStrategy implements Strategy {
  private readonly paths = new Map<string, string>();

  private constructor(private readonly stage: Stage) {}

  static async open(folder: string, stage: Stage, signal: AbortSignal): Promise<FolderStrategy> {
    await stat(folder).catch((error: unknown) => {
      throw new WeirError(`can't read the torrent folder ${folder}: ${causeOf(error)}`);
    });
    const strategy = new FolderStrategy(stage);
    const { paths } = strategy;
    for await (const path of findTorrentFiles([folder], (path, error) => strategy.unreadable(path, error))) {
      if (signal.aborted) return strategy;
      const found = await strategy.read(path);
      for (const hash of found ? dhtHashes(found.details) : []) if (!paths.has(hash)) paths.set(hash, path);
      if (paths.size > MAX_HASHES) {
        throw new WeirError(`${folder} holds more than ${MAX_HASHES} hashes. Store them with "weir import" instead.`);
      }
    }
    if (paths.size === 0) stage.warn(`${folder} holds no readable file whose name ends in .torrent or .torrent.gz`);
    return strategy;
  }

  has(infohash: string): boolean {
    return this.paths.has(infohash);
  }

  async find({ infohash }: Job): Promise<Found | undefined> {
    const path = this.paths.get(infohash);
    const found = path === undefined ? undefined : await this.read(path);
    if (found && dhtHashes(found.details).includes(infohash)) return found;
    // If it was listed, the file has changed or gone since.
    this.paths.delete(infohash);
    return undefined;
  }

  private async read(path: string): Promise<Found | undefined> {
    try {
      return { details: await readTorrentFile(path) };
    } catch (error) {
      this.unreadable(path, error);
      return undefined;
    }
  }

  private unreadable(path: string, error: unknown): void {
    this.stage.fail(path, `${path}: ${causeOf(error)}`);
  }
}
