import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { causeOf, WeirError } from './errors.js';
import { refuseForeignFolder, takeBackAdvice } from './ownership.js';

/** Takes a lock that the system frees when the process dies. Gives the way to free it, or nothing if it is taken. */
export function takeLock(path: string): (() => void) | undefined {
  let descriptor: number;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    descriptor = openSync(path, 'a', 0o600);
  } catch (error) {
    const isRoots = (error as NodeJS.ErrnoException).code === 'EACCES' && existsSync(path);
    const advice = isRoots ? `. ${takeBackAdvice(dirname(dirname(path)))}` : '';
    throw new WeirError(`can't use the data folder: ${path}: ${causeOf(error)}${advice}`);
  }
  if (tryLock(descriptor)) return () => closeSync(descriptor);
  closeSync(descriptor);
  return undefined;
}

export function lockPipeline(name: string, data: string): () => void {
  refuseForeignFolder(data);
  const unlock = takeLock(join(data, 'locks', `pipeline-${encodeURIComponent(name)}`));
  if (unlock) return unlock;
  throw new WeirError(`the pipeline "${name}" is already running in ${data}; stop it, or use another --name or --data`);
}

/** The lock lasts until the file is closed. It must be open for writing. */
export function tryLock(descriptor: number): boolean {
  let locks: { tryLock(descriptor: number): boolean };
  try {
    // Pinned in package.json: 1.6 needs a newer Node-API than Node 20 has, and crashes it.
    locks = createRequire(import.meta.url)('fs-native-extensions') as typeof locks;
  } catch {
    // It has no build for Alpine. Nor has chdb, so there is no store to guard, and --clickhouse must still work.
    return true;
  }
  return locks.tryLock(descriptor);
}
