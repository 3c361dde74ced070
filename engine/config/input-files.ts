import { accessSync, constants } from 'node:fs';
import { causeOf } from '../../base/errors.js';
import type { Plan } from '../plan.js';
import { Problems } from './problems.js';

const STANDARD_INPUT = '-';

/** Throws if a file that the pipeline is to read can't be. Loading doesn't ask: a file may be checked before its input exists. */
export function checkInputFiles({ file, streams }: Plan): void {
  const problems = new Problems(file);
  const steps = streams.flatMap(({ source, operators, sinks }) => [source ?? [], operators, sinks].flat());
  for (const { path, at } of steps.flatMap(({ inputFiles = [] }) => inputFiles)) {
    try {
      if (path !== STANDARD_INPUT) accessSync(path, constants.R_OK);
    } catch (error) {
      problems.add(at, `can't read ${path}: ${causeOf(error)}${adviceFor(path)}`);
    }
  }
  problems.throwIfAny();
}

function adviceFor(path: string): string {
  if (path.startsWith('~')) return '; for the home folder, write ${env.HOME}';
  return /[*?]/.test(path) ? '; a pattern is not expanded here, so list the files' : '';
}
