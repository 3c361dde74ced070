import { createContext, Script, type Context } from 'node:vm';
import { PageError } from './reply.js';

/** Setting the limit starts a thread, which takes as long as to read a usual page. One below both can't take long. */
const LIMITED_FROM = { bytes: 256 * 1024, parts: 5000 };
const BASE_MS = 5000;
const MS_PER_MB = 2000;

/** For a text whose parts are not counted. The shortest are like `<a>` and `[],`. */
export const mostPartsIn = (content: Buffer): number => content.length / 3;

const call = new Script('read()');
let context: Context | undefined;

/**
 * Ends the reading of a page that takes a hundred times as long as a usual one of its size. The parser counts its own
 * steps, but selectors too can be made to compare each element with all others. `parts` is 0 before parsing.
 */
export function withinTimeLimit<Result>(bytes: number, parts: number, read: () => Result): Result {
  if (bytes < LIMITED_FROM.bytes && parts < LIMITED_FROM.parts) return read();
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
