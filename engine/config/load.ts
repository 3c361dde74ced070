import { parse } from 'node:path';
import { z } from 'zod';
import type { Catalogue } from '../listing.js';
import { keepAddresses } from '../keep-addresses.js';
import type { Plan } from '../plan.js';
import { DEFAULT_RESTARTS_PER_HOUR } from '../run.js';
import { flatItemsOf, parseYaml, readYamlFile, withoutAnchorKeys, type Entry, type Value } from './document.js';
import { Parameters, type Overrides } from './parameters.js';
import { loadPlugins } from './plugins.js';
import { Problems } from './problems.js';
import { StreamsReader } from './streams.js';
import { entriesOf, mapEntries, ValueReader } from './values.js';

/** A pipeline's keys besides `params`, `plugins` and `streams`. */
export const pipelineSettings = {
  description: z.string().optional().describe('What the pipeline is for'),
  dead_letters: z.strictObject({ keep_addresses: keepAddresses }).prefault({}),
  restarts_per_hour: z
    .int()
    .min(0)
    .max(10_000)
    .default(DEFAULT_RESTARTS_PER_HOUR)
    .describe('How often one source or sink may crash within an hour before the run ends'),
};
const KEYS = ['description', 'params', 'plugins', 'streams', 'dead_letters', 'restarts_per_hour'] as const;
const MAX_STREAMS = 1000;

/** Reads and checks a pipeline file. All of its mistakes come in one `UsageError`, a line each. */
export async function loadPlan(
  file: string,
  builtIn: Catalogue,
  overrides: Overrides = {},
  /** For a drawing: parameters need no values, and a step that lacks one has no options. */
  { allowsUnset = false } = {},
): Promise<Plan> {
  const problems = new Problems(file, allowsUnset);
  const { root, keys, substitute, catalogue } = await openPipeline(problems, builtIn, overrides);
  const setting = <Result>(name: keyof typeof pipelineSettings, schema: z.ZodType<Result>): Result | undefined => {
    const entry = keys[name];
    return entry && new ValueReader(name, substitute(entry.value), problems).read(schema);
  };
  const deadLetters = setting('dead_letters', pipelineSettings.dead_letters);
  const restartsPerHour = setting('restarts_per_hour', pipelineSettings.restarts_per_hour) ?? DEFAULT_RESTARTS_PER_HOUR;

  const at = keys.streams?.at ?? root.at;
  const entries = mapEntries(keys.streams?.value, 'streams as "name:" and their keys', problems);
  if (entries.length > MAX_STREAMS) problems.add(at, `more than ${MAX_STREAMS} streams`);
  const streams = await new StreamsReader(entries.slice(0, MAX_STREAMS), catalogue, substitute, problems).read();
  if (problems.count === 0 && !streams.some(({ sinks }) => sinks.length > 0)) {
    problems.add(at, entries.length ? 'no enabled stream has a sink' : 'a pipeline needs "streams"');
  }
  problems.throwIfAny();
  return {
    name: parse(file).name,
    file,
    streams,
    keepAddresses: deadLetters?.keep_addresses ?? false,
    restartsPerHour,
    secretParams: streams
      .flatMap(({ source, operators, sinks }) => [source, ...operators, ...sinks])
      .flatMap((step) => step?.secretParams ?? []),
  };
}

/** The components that a pipeline can name: Weir's own, then those of its plug-ins. */
export async function loadCatalogue(file: string, builtIn: Catalogue): Promise<Catalogue> {
  const problems = new Problems(file);
  const { catalogue } = await openPipeline(problems, builtIn, {});
  problems.throwIfAny();
  return catalogue;
}

interface OpenPipeline {
  root: Value;
  keys: Partial<Record<(typeof KEYS)[number], Entry>>;
  substitute: (value: Value) => Value;
  catalogue: Catalogue;
}

async function openPipeline(problems: Problems, builtIn: Catalogue, overrides: Overrides): Promise<OpenPipeline> {
  const root = parseYaml(await readYamlFile(problems.file), problems);
  const keys = entriesOf(withoutAnchorKeys(root), 'pipeline key', KEYS, problems);
  const declarations = mapEntries(keys.params?.value, 'parameters as "name: default"', problems);
  const parameters = new Parameters(declarations, overrides, problems);
  const substitute = (value: Value): Value => parameters.substitute(value);
  const catalogue = await loadPlugins(flatItemsOf(keys.plugins && substitute(keys.plugins.value)), builtIn, problems);
  return { root, keys, substitute, catalogue };
}
