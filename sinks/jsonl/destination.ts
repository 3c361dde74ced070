import { causeOf, UnavailableError, WeirError } from '../../base/errors.js';
import { isDiskFull } from '../../base/files.js';

/** Files of one format. */
export interface Destination {
  /**
   * Adds pieces of whole lines to a series, and resolves once they are synced. A piece that would take a file past
   * `rotate_size` starts the next one. `end` is when the series' period ends, in milliseconds.
   */
  append(series: string, pieces: readonly string[], end: number): Promise<void>;
  close?(): Promise<void>;
}

/** A full disk is waited out. A path that can't be used ends the run, and anything else counts as a crash. */
export function writeFailure(path: string, error: unknown): Error {
  if (error instanceof WeirError) return error;
  const isWrongPath = ['open', 'mkdir', 'access'].includes((error as NodeJS.ErrnoException).syscall ?? '');
  const Failure = isDiskFull(error) ? UnavailableError : isWrongPath ? WeirError : Error;
  return new Failure(`can't write to ${path}: ${causeOf(error)}`, { cause: error });
}
