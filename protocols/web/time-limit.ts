import { createContext, Script, type Context } from 'node:vm';
import { PageError } from './reply.js';

/** Setting the limit starts a thread. A shorter page is read sooner than that, and can't take long at its worst. */
const SHORTEST_LIMITED_BYTES = 16 * 1024;
const BASE_MS = 5000;
const MS_PER_MB = 2000;

const call = new Script('read()');
let context: Context | undefined;

/**
 * Ends the reading of a page that takes a hundred times as long as a usual one of its size. The parser counts its own
 * steps, but selectors too can be made to compare each element with all others.
 */
export function withinTimeLimit<Result>(bytes: number, read: () => Result): Result {
  if (bytes < SHORTEST_LIMITED_BYTES) return read();
  const timeout = Math.round(BASE_MS + (MS_PER_MB * bytes) / 1e6);
  context ??= createContext();
  context.read = read;
  try {
    return call.runInContext(context, { timeout }) as Result;
  } catch (error) {
    const isLate = (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
    throw isLate ? new PageError(`it took more than ${Math.round(timeout / 1000)} s to read`) : error;
  } finally {
    context.read = undefined;
  }
}
