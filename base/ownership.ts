import { randomUUID } from 'node:crypto';
import { accessSync, closeSync, constants, fstatSync, openSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { WeirError } from './errors.js';

/** From `store` down to the folders of a table's parts. */
const STORE_DEPTH = 4;

/**
 * Refuses a data folder that two users would end up sharing. The owner can't read what root writes there, and
 * ClickHouse would take such parts for broken.
 */
export function refuseForeignFolder(data: string): void {
  const user = process.getuid?.();
  const store = join(data, 'store');
  const owner = statSync(store, { throwIfNoEntry: false })?.uid;
  if (user === undefined || owner === undefined) return;
  if (user === 0 && owner !== 0 && owner !== ownerOfNewFile(data)) {
    throw new WeirError(
      `the store in ${data} belongs to user ${owner}, who would be locked out by what root writes there. ` +
        `Run this as that user: sudo -u '#${owner}' …`,
    );
  }
  const barred = user === 0 ? undefined : firstBarred(store, STORE_DEPTH);
  if (barred) throw new WeirError(`${barred} can't be written. ${takeBackAdvice(data)}`);
}

export function takeBackAdvice(data: string): string {
  return `After a run with sudo, take the folder back: sudo chown -R ${process.getuid?.()} ${data}`;
}

/** Some file systems, such as FAT and network shares, give every file the same owner. */
function ownerOfNewFile(folder: string): number {
  const path = join(folder, `probe-${randomUUID()}`);
  const file = openSync(path, 'wx', 0o600);
  try {
    return fstatSync(file).uid;
  } finally {
    closeSync(file);
    rmSync(path);
  }
}

function firstBarred(folder: string, depth: number): string | undefined {
  try {
    accessSync(folder, constants.R_OK | constants.W_OK | constants.X_OK);
    for (const entry of depth > 0 ? readdirSync(folder, { withFileTypes: true }) : []) {
      const barred = entry.isDirectory() ? firstBarred(join(folder, entry.name), depth - 1) : undefined;
      if (barred) return barred;
    }
    return undefined;
  } catch (error) {
    // A merge in the process that holds the store can take a folder away at any moment.
    return (error as NodeJS.ErrnoException).code === 'EACCES' ? folder : undefined;
  }
}
