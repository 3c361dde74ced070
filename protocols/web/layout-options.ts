// The options that say how a list's pages are read, for each source that has them.

import { z } from 'zod';
import { causeOf } from '../../base/errors.js';
import { isEncoding } from './charset.js';
import type { ListLayout } from './page-reader.js';
import { compileCss, compileCssText, compileJsonPath } from './selectors.js';

export const scriptOption = z
  .string()
  .trim()
  .optional()
  .describe('CSS selector of a <script> that holds the list as JSON. The other selectors are then JSONPath');

export const retriesOption = z
  .int()
  .min(0)
  .max(20)
  .default(3)
  .describe('Further tries after a time-out, a broken connection, 429 or 5xx');

type Compile = (selector: string) => unknown;
/** An option's place, its selector, and how that is compiled. */
type Selector = readonly [path: readonly string[], selector: string | undefined, compile: Compile];

interface Problem {
  path: string[];
  message: string;
}

/** `selectorsOf` gets the compilers for selectors of all matches, and of one value. */
export function checkListLayout(
  { format, script, encoding, next, cursor }: ListLayout,
  selectorsOf: (compile: { all: Compile; one: Compile }) => Selector[],
): Problem[] {
  const isJson = format === 'json' || Boolean(script);
  const compile = isJson ? { all: compileJsonPath, one: compileJsonPath } : { all: compileCss, one: compileCssText };
  const selectors: Selector[] = [[['script'], script, compileCss], ...selectorsOf(compile)];
  const problems = selectors.flatMap(([path, selector, compile]): Problem[] => {
    try {
      if (selector) compile(selector);
      return [];
    } catch (error) {
      const hint = isJson && !script && !selector?.startsWith('$') ? '; for a CSS selector, set format to html' : '';
      return [{ path: [...path], message: causeOf(error) + hint }];
    }
  });
  if (cursor && !next) problems.push({ path: ['cursor'], message: 'it needs "next", which selects its value' });
  if (encoding && !isEncoding(encoding)) {
    const message = `"${encoding}" is no charset; expected one such as windows-1251 or gbk`;
    problems.push({ path: ['encoding'], message });
  }
  return problems;
}
