import { RE2JS } from 're2js';
import { causeOf } from './errors.js';

/**
 * A user's regular expression, in RE2 syntax and blind to letter case. RE2 never backtracks, so no crawled text can
 * make a pattern hang the run.
 */
function compile(source: string): RE2JS {
  try {
    return RE2JS.compile(source, RE2JS.CASE_INSENSITIVE);
  } catch (error) {
    throw new SyntaxError(causeOf(error).replace('error parsing regexp', 'not a valid pattern').replace('(?i)', ''), {
      cause: error,
    });
  }
}

export function compilePattern(source: string): (text: string) => boolean {
  const pattern = compile(source);
  return (text) => pattern.test(text);
}

type Groups = Record<string, string | null> | (string | null)[];

/** Gives the first match's named groups, or else a list of the match and its groups. Null without a match. */
export function compileCapture(source: string): (text: string) => Groups | null {
  const pattern = compile(source);
  const named = Object.entries(pattern.namedGroups());
  return (text) => {
    const matcher = pattern.matcher(text);
    if (!matcher.find()) return null;
    if (named.length > 0) return Object.fromEntries(named.map(([name, index]) => [name, matcher.group(index)]));
    return Array.from({ length: pattern.groupCount() + 1 }, (_, index) => matcher.group(index));
  };
}
