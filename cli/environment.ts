import { UsageError } from '../base/errors.js';
import { matchName } from '../base/names.js';
import type { Overrides } from '../engine/config/parameters.js';

/**
 * Loads a shipped pipeline with the parameters that variables such as `WEIR_SET_DHT_MAX_SIZE` set, unless `overrides` has
 * them. A user's own pipeline reads the environment itself, under any names.
 */
export async function withEnvironment<Loaded>(
  { name, among }: { name: string; among: readonly string[] },
  overrides: Overrides,
  load: (overrides: Overrides) => Promise<Loaded>,
): Promise<Loaded> {
  const prefix = prefixOf(name);
  // WEIR_SET_SPLIT_FRIENDS_STORE_TOPIC belongs to split-friends-store, not to split-friends.
  const longer = among.map(prefixOf).filter((other) => other.length > prefix.length);
  const variables = Object.keys(process.env).filter(
    (variable) =>
      variable.startsWith(prefix) &&
      !longer.some((other) => variable.startsWith(other)) &&
      !matchName(variable.slice(prefix.length), Object.keys(overrides)),
  );
  const given = variables.map(
    (variable) => [variable.slice(prefix.length).toLowerCase(), process.env[variable]] as const,
  );
  return load({ ...Object.fromEntries(given), ...overrides }).catch((error: unknown) => {
    if (!(error instanceof UsageError) || variables.length === 0) throw error;
    throw new UsageError(`${error.message}\nThese variables set parameters too: ${variables.join(', ')}`);
  });
}

/** Plain `WEIR_DHT_` won't do: Kubernetes sets `WEIR_DHT_PORT` by itself for a service named weir-dht. */
function prefixOf(pipeline: string): string {
  return `WEIR_SET_${pipeline.toUpperCase().replaceAll('-', '_')}_`;
}
