import { readdirSync, statSync } from 'node:fs';
import { catalogue } from '../catalogue.js';
import { loadPlan } from '../engine/config/load.js';
import { matchName, unknownName } from '../base/names.js';
import type { Overrides } from '../engine/config/parameters.js';
import { UsageError } from '../base/errors.js';
import type { Plan } from '../engine/plan.js';
import { shipped } from '../package-root.js';
import { withEnvironment } from './environment.js';

/** For a `name=value` that no secret option takes, as in a plug-in or a disabled stream: a telling name, or a URL. */
const MAY_BE_SECRET =
  /^[^=]*(token|secret|passw|cookie|header|auth(?!or(?!iz))|(api|pass|peer|access)[_-]?key)|^[^=]*=\s*https?:\/\//i;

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
      // Without its name, the rest may be a secret URL or header.
      const [start = ''] = /^[\p{L}\d_. -]*/u.exec(setting) ?? [];
      if (equals < 1 || start.length < equals) {
        throw new UsageError(`--set ${start}${start === setting ? '' : '…'}: expected name=value`);
      }
      return [setting.slice(0, equals).trim(), setting.slice(equals + 1)];
    }),
  );
}

export function loadPipeline(nameOrPath: string, overrides: Overrides = {}): Promise<Plan> {
  const load = async (values: Overrides): Promise<Plan> => {
    const plan = await loadPlan(findPipeline(nameOrPath), catalogue, values);
    const names = Object.keys(overrides);
    const withheld = names.filter(
      (name) => matchName(name, plan.secretParams) ?? MAY_BE_SECRET.test(`${name}=${String(overrides[name])}`),
    );
    const params = Object.fromEntries(Object.entries(overrides).filter(([name]) => !withheld.includes(name)));
    return { ...plan, loadedFrom: { pipeline: nameOrPath, params, withheld } };
  };
  const among = shippedPipelines();
  const name = matchName(nameOrPath, among);
  return name ? withEnvironment({ name, among }, overrides, load) : load(overrides);
}
