import { readdirSync, statSync } from 'node:fs';
import { catalogue } from '../catalogue.js';
import { loadPlan } from '../engine/config/load.js';
import { matchName, unknownName } from '../base/names.js';
import type { Overrides } from '../engine/config/parameters.js';
import { UsageError } from '../base/errors.js';
import type { Plan } from '../engine/plan.js';
import { shipped } from '../package-root.js';
import { withEnvironment } from './environment.js';

export function shippedPipelines(): string[] {
  return readdirSync(shipped('pipelines')).flatMap((file) => /^([^.]+)\.yaml$/.exec(file)?.[1] ?? []);
}

/** The file of a shipped pipeline with this name, or else the path itself. */
export function findPipeline(nameOrPath: string): string {
  const name = matchName(nameOrPath, shippedPipelines());
  if (name) return shipped('pipelines', `${name}.yaml`);
  if (/[./\\]/.test(nameOrPath) || statSync(nameOrPath, { throwIfNoEntry: false })) return nameOrPath;
  throw new UsageError(unknownName('pipeline', nameOrPath, shippedPipelines()));
}

/** The values of `--set name=value`. */
export function parseSettings(settings: readonly string[] = []): Overrides {
  return Object.fromEntries(
    settings.map((setting) => {
      const equals = setting.indexOf('=');
      if (equals < 1) throw new UsageError(`--set ${setting}: expected name=value`);
      return [setting.slice(0, equals).trim(), setting.slice(equals + 1)];
    }),
  );
}

export function loadPipeline(nameOrPath: string, overrides: Overrides = {}): Promise<Plan> {
  const load = async (values: Overrides): Promise<Plan> => ({
    ...(await loadPlan(findPipeline(nameOrPath), catalogue, values)),
    loadedFrom: { pipeline: nameOrPath, params: overrides },
  });
  const among = shippedPipelines();
  const name = matchName(nameOrPath, among);
  return name ? withEnvironment({ name, among }, overrides, load) : load(overrides);
}
