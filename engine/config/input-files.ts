import { accessSync, constants } from 'node:fs';
import { causeOf } from '../../base/errors.js';
import { filesNamedBy, isGlob, isUrl, STANDARD_INPUT } from '../../base/input-file.js';
import type { Plan } from '../plan.js';
import { Problems } from './problems.js';

/** Throws if a file that the pipeline is to read can't be. Loading doesn't ask: a file may be checked before its input exists. */
export function checkInputFiles({ file, streams }: Plan): void {
  const problems = new Problems(file);
  const steps = streams.flatMap(({ source, operators, sinks }) => [source ?? [], operators, sinks].flat());
  for (const { path: written, at } of steps.flatMap(({ inputFiles = [] }) => inputFiles)) {
    for (const path of filesNamedBy(written)) {
      try {
        if (path !== STANDARD_INPUT) accessSync(path, constants.R_OK);
      } catch (error) {
        problems.add(at, whyUnreadable(path, error));
        break;
      }
    }
  }
  problems.throwIfAny();
}

function whyUnreadable(path: string, error: unknown): string {
  // It may hold a secret, so it is not shown.
  if (isUrl(path)) return 'this is a URL, and only files are read here; download it, or pipe it to the path -';
  if (path.startsWith('~')) return `can't read ${path}: ${causeOf(error)}; for the home folder, write \${env.HOME}`;
  return isGlob(path) ? `no file matches ${path}` : `can't read ${path}: ${causeOf(error)}`;
}
