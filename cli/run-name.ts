import { parse } from 'node:path';
import { matchName } from '../base/names.js';

/** The one of `names` that the user means, by that name or by its pipeline's file. */
export function runNameOf(nameOrFile: string, names: readonly string[]): string | undefined {
  return matchName(nameOrFile, names) ?? matchName(parse(nameOrFile).name, names);
}
