import { RE2JS } from 're2js';
import { causeOf } from './errors.js';

/**
 * A user's regular expression, in RE2 syntax and blind to letter case. RE2 never backtracks, so no crawled text can
 * make a pattern hang the run.
 */
export function compilePattern(source: string): (text: string) => boolean {
  try {
    const pattern = RE2JS.compile(source, RE2JS.CASE_INSENSITIVE);
    return (text) => pattern.test(text);
  } catch (error) {
    throw new SyntaxError(causeOf(error).replace('error parsing regexp', 'not a valid pattern').replace('(?i)', ''), {
      cause: error,
    });
  }
}
