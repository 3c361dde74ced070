import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { tryLock } from 'fs-native-extensions';
import { causeOf, WeirError } from './errors.js';

/** Takes a lock that the system frees when the process dies. Gives the way to free it, or nothing if it is taken. */
export function takeLock(path: string): (() => void) | undefined {
  let descriptor: number;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    descriptor = openSync(path, 'a', 0o600);
  } catch (error) {
    throw new WeirError(`can't use the data folder: ${path}: ${causeOf(error)}`);
  }
  if (tryLock(descriptor)) return () => closeSync(descriptor);
  closeSync(descriptor);
  return undefined;
}
