// A user's query as an option of a component.

import { z } from 'zod';
import { unknownName } from '../base/names.js';
import type { OptionProblem } from '../engine/component.js';
import { PLACEHOLDER } from '../store/connection/connection.js';
import { isSelect } from '../store/select-list.js';

export const queryText = z.string().trim().min(1).max(1_000_000);

export const queryParams = z
  .record(z.string(), z.union([z.string(), z.number(), z.array(z.string())]))
  .default({})
  .describe('Values for placeholders such as {word:String}. They stay values, whatever characters they have');

export const placeholdersIn = (query: string): string[] =>
  [...query.matchAll(PLACEHOLDER)].map(([, name = '']) => name);

/** `supplied` are the placeholders that the component fills itself. */
export function checkQuery(query: string, params: object, supplied: readonly string[] = []): OptionProblem[] {
  const names = [...supplied, ...Object.keys(params)];
  const untyped = names.find((name) => query.includes(`{${name}}`));
  const unknown = placeholdersIn(query).find((name) => !names.includes(name));
  const messages = [
    !isSelect(query) && 'expected a SELECT',
    untyped && `a placeholder needs its type, as in {${untyped}:String}`,
    unknown &&
      (names.length > 0 ? unknownName('placeholder', unknown, names) : `{${unknown}} needs a value in "params"`),
  ];
  return messages.flatMap((message) => (message ? { path: ['query'], message } : []));
}
