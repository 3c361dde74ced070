import { randomBytes } from 'node:crypto';
import { lstatSync } from 'node:fs';
import { link, mkdir, open, readdir, rename, rm, type FileHandle } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { appendAll, endOfLast, NEWLINE, openToAppend } from '../../../base/appended-file.js';
import { syncFolder } from '../../../base/files.js';
import { tryLock } from '../../../base/lock.js';
import type { FileNames } from '../names.js';
import type { Declared } from './columns.js';
import type { Convert } from './converter.js';

/** Its series, and when it was begun. Readers of a Parquet folder pass over names that start with an underscore. */
const NAME = /^_(.+)\.\d+-[0-9a-f]{8}\.pending$/s;

let lastBegun = 0;

/**
 * Parquet can't be added to, and is unreadable until its end is written. So the rows of a Parquet file to come wait as
 * JSON Lines, which can be synced after each batch. The file is locked while its run lives.
 */
export class PendingFile {
  private constructor(
    readonly path: string,
    readonly series: string,
    private readonly file: FileHandle,
    public size: number,
  ) {}

  static async create(names: FileNames, series: string): Promise<PendingFile> {
    const spelt = relative(names.root, resolve(series)).replace(/[%/\\]/g, encodeURIComponent);
    lastBegun = Math.max(lastBegun + 1, Date.now());
    const path = join(names.root, `_${spelt}.${lastBegun}-${randomBytes(4).toString('hex')}.pending`);
    const file = await openToAppend(path);
    if (tryLock(file.fd) && (await file.stat()).nlink > 0) return new PendingFile(path, series, file, 0);
    // A run that was starting took it for a leftover.
    await file.close();
    return PendingFile.create(names, series);
  }

  /** Those of this sink that no run holds, oldest first in each series. */
  static async *leftovers(names: FileNames): AsyncIterable<PendingFile> {
    for (const name of (await readdir(names.root)).sort()) {
      const spelt = NAME.exec(name)?.[1]?.replace(/%(25|2F|5C)/g, decodeURIComponent);
      const series = spelt && join(names.root, spelt);
      const path = join(names.root, name);
      const file = series && names.owns(series) && (await open(path, 'r+').catch(() => undefined));
      if (!file) continue;
      const isFree = tryLock(file.fd) && (await file.stat()).nlink > 0;
      if (isFree) yield new PendingFile(path, series, file, await endOfLast(file, NEWLINE));
      else await file.close();
    }
  }

  async append(bytes: Buffer): Promise<void> {
    await appendAll(this.file, bytes);
    await this.file.datasync();
    this.size += bytes.length;
  }

  /** Makes the Parquet file, under the first name of the series that is free, and removes this one. */
  async finish(names: FileNames, declared: Declared, convert: Convert): Promise<string | undefined> {
    // A kill or a full disk can leave part of a batch, which was never committed.
    await this.file.truncate(this.size);
    const draft = `${this.path}.draft`;
    let target: string | undefined;
    try {
      // One that a kill left may be a link to a finished file.
      await rm(draft, { force: true });
      if (this.size > 0) {
        await convert({ from: this.path, to: draft, declared });
        target = await this.publish(draft, names);
      }
    } finally {
      await rm(draft, { force: true });
    }
    await rm(this.path, { force: true });
    await syncFolder(names.root);
    await this.close();
    return target;
  }

  close(): Promise<void> {
    return this.file.close();
  }

  private async publish(draft: string, names: FileNames): Promise<string> {
    await mkdir(dirname(names.pathOf(this.series, 1)), { recursive: true });
    let target: string;
    do target = names.pathOf(this.series, await names.takeNumber(this.series));
    while (!(await moveIfFree(draft, target)));
    for (let folder = dirname(resolve(target)); folder.startsWith(names.root); folder = dirname(folder)) {
      await syncFolder(folder);
      if (folder === names.root) break;
    }
    return target;
  }
}

/** A link, unlike a rename, never replaces the file of another run. Some file systems have no links. */
async function moveIfFree(from: string, to: string): Promise<boolean> {
  try {
    await link(from, to);
  } catch {
    if (lstatSync(to, { throwIfNoEntry: false })) return false;
    await rename(from, to);
  }
  return true;
}
