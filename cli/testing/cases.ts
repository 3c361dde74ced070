import { z } from 'zod';
import type { Catalogue } from '../../engine/listing.js';
import {
  isNothing,
  itemsOf,
  parseYaml,
  readYamlFile,
  withoutAnchorKeys,
  type Entry,
  type Value,
} from '../../engine/config/document.js';
import { loadCatalogue, loadPlan } from '../../engine/config/load.js';
import { matchName, unknownName } from '../../base/names.js';
import { readOutline } from '../../engine/config/outline.js';
import type { Overrides } from '../../engine/config/parameters.js';
import { Problems, type Place } from '../../engine/config/problems.js';
import { readStep } from '../../engine/config/steps.js';
import { entriesOf, mapEntries, ValueReader } from '../../engine/config/values.js';
import { UsageError } from '../../base/errors.js';
import { typeOfKind, type WeirEvent } from '../../engine/event.js';
import type { Plan, Step } from '../../engine/plan.js';
import { readExpectation, type Expectation } from './expectation.js';
import { readGivenEvents, type GivenEvents } from './given-events.js';

export interface TestCase {
  name: string;
  at: Place;
  plan: Plan;
  /** By stream: events, or a source to read them from. */
  inputs: Map<string, GivenEvents | Step>;
  /** Whether the input is shed at a full queue, as UDP is. */
  live: boolean;
  /** The answers that stand in for an operator. */
  mocks: Map<Step, WeirEvent[]>;
  /** By stream. */
  expectations: Map<string, Expectation>;
  failed: number;
}

const TEST_SUFFIX = /\.test(\.ya?ml)$/i;
const CASE_KEYS = ['name', 'params', 'input', 'live', 'mock', 'expect', 'failed'] as const;

export const isTestFile = (file: string): boolean => TEST_SUFFIX.test(file);
export const testFileOf = (pipeline: string): string => pipeline.replace(/(\.ya?ml)?$/i, '.test$1');

/** Reads the cases in `NAME.test.yaml`, each with its own plan of `NAME.yaml`. All mistakes come in one error. */
export async function loadCases(file: string, builtIn: Catalogue): Promise<TestCase[]> {
  const problems = new Problems(file);
  const root = parseYaml(await readYamlFile(file), problems);
  const items = itemsOf(entriesOf(withoutAnchorKeys(root), 'test file key', ['tests'], problems).tests?.value);
  if (items.length === 0 && problems.count === 0) problems.add(root.at, 'expected "tests" with a list of cases');
  const pipeline = file.replace(TEST_SUFFIX, '$1');
  const { streams } = await readOutline(pipeline);
  const reader = new CaseReader(pipeline, streams, builtIn, await loadCatalogue(pipeline, builtIn), problems);
  const cases: (TestCase | undefined)[] = [];
  for (const [index, item] of items.entries()) cases.push(await reader.read(item, `case ${index + 1}`));
  problems.throwIfAny();
  return cases.filter((testCase) => testCase !== undefined);
}

class CaseReader {
  constructor(
    private readonly pipeline: string,
    private readonly streams: readonly string[],
    private readonly builtIn: Catalogue,
    private readonly withPlugins: Catalogue,
    private readonly problems: Problems,
  ) {}

  async read(item: Value, defaultName: string): Promise<TestCase | undefined> {
    const { problems } = this;
    const before = problems.count;
    const keys = entriesOf(item, 'case key', CASE_KEYS, problems);
    const setting = <Result>(name: keyof typeof keys, schema: z.ZodType<Result>): Result | undefined =>
      keys[name] && new ValueReader(name, keys[name].value, problems).read(schema);
    const expectations = await this.byName(keys.expect, 'stream', this.streams, (value) =>
      readExpectation(value, problems),
    );
    const failed = setting('failed', z.int().min(0)) ?? 0;
    if (expectations.size === 0 && failed === 0 && problems.count === before) {
      problems.add(item.at, 'a case needs "expect", with a stream and the events that should leave it');
    }
    const plan = await this.planWith(keys.params);
    if (!plan) return undefined;

    const operators = new Map(plan.streams.flatMap(({ name, operators }) => withIds(name, operators)));
    const answers = await this.byName(keys.mock, 'operator', [...operators.keys()], (value, id) => {
      const types = operators.get(id)?.definition.gives?.map(typeOfKind);
      return readGivenEvents(itemsOf(value), types, problems).events;
    });
    return {
      name: setting('name', z.string()) ?? defaultName,
      at: item.at,
      plan,
      inputs: await this.byName(keys.input, 'stream', this.streams, (value, name) => this.readInput(value, name, plan)),
      live: setting('live', z.boolean()) ?? false,
      mocks: new Map([...answers].map(([id, events]) => [operators.get(id) as Step, events])),
      expectations,
      failed,
    };
  }

  private async planWith(params: Entry | undefined): Promise<Plan | undefined> {
    const textOf = (value: Value): string => {
      if (value.kind !== 'scalar') this.problems.add(value.at, 'a parameter takes a value or a list of values');
      return value.kind === 'scalar' ? value.text : '';
    };
    const entries = mapEntries(params?.value, 'parameters as "name: value"', this.problems);
    const overrides: Overrides = Object.fromEntries(
      entries.map(({ key, value }) => [key, value.kind === 'list' ? value.items.map(textOf) : textOf(value)]),
    );
    try {
      return await loadPlan(this.pipeline, this.builtIn, overrides);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      const message = error.message
        .replace(' --set:', '')
        .replace(/pass --set (\S+)=…/g, 'give the case "params: { $1: … }"');
      if (!params) throw new UsageError(message);
      this.problems.add(params.at, `with these parameters:\n${message}`);
      return undefined;
    }
  }

  private async readInput(value: Value, name: string, plan: Plan): Promise<GivenEvents | Step | undefined> {
    const stream = plan.streams.find((other) => other.name === name);
    if (!stream) this.problems.add(value.at, `the stream "${name}" is disabled in this case`);
    const isEvent = value.kind === 'map' && value.entries.some(({ key }) => matchName(key, ['type']));
    if (value.kind === 'list' || isEvent || isNothing(value)) {
      return readGivenEvents(itemsOf(value), stream?.source?.definition.gives?.map(typeOfKind), this.problems);
    }
    return (await readStep(value, 'source', undefined, this.withPlugins, this.problems)).step;
  }

  private async byName<Result>(
    entry: Entry | undefined,
    what: string,
    names: readonly string[],
    read: (value: Value, name: string) => Result | undefined | Promise<Result | undefined>,
  ): Promise<Map<string, Result>> {
    const results = new Map<string, Result>();
    for (const { key, at, value } of mapEntries(entry?.value, `${what}s by name: ${names.join(', ')}`, this.problems)) {
      const name = matchName(key, names);
      if (name === undefined) this.problems.add(at, unknownName(what, key, names));
      const result = name === undefined ? undefined : await read(value, name);
      if (name !== undefined && result !== undefined) results.set(name, result);
    }
    return results;
  }
}

/** The ids that a run's counters show: `stream/operator`, then `stream/operator-2`. */
function withIds(stream: string, steps: readonly Step[]): [string, Step][] {
  const seen = new Map<string, number>();
  return steps.map((step) => {
    const { name } = step.definition;
    const copy = (seen.get(name) ?? 0) + 1;
    seen.set(name, copy);
    return [`${stream}/${name}${copy > 1 ? `-${copy}` : ''}`, step];
  });
}
