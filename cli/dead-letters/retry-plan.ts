import type { Plan, Step, StreamPlan } from '../../engine/plan.js';
import type { EventType } from '../../events/index.js';
import { networkOptions } from '../../services/dht-options.js';
import type { ReadingOptions } from '../../sources/jsonl/records.js';
import { NO_EVENT, type Entry } from './feeder.js';

export interface RetryPlan {
  plan: Plan;
  /** By stage, why its letters can't be fed back. */
  obstacles: Map<string, string>;
}

/** Sources whose letters hold a line or message of JSON, which can be read again. */
const JSON_SOURCES = ['csv', 'http', 'jsonl', 'kafka', 'parquet'];
const WINDOW_IS_GONE =
  'it would reach "aggregate" alone, and its row would replace that of the whole window; run the pipeline on its input again';

/** One step of a plan, with those that feed it. */
interface Node {
  id: string;
  step?: Step;
  from: string[];
  only?: EventType[] | undefined;
}

/** The part of a plan that lies behind the `failed` stages, with each one's letters in place of the sources. */
export function retryPlan(original: Plan, failed: ReadonlySet<string>, feeder: (entry: Entry) => Step): RetryPlan {
  const nodes = nodesOf(original);
  const obstacles = obstaclesIn(nodes, failed);
  const optionsOf = (name: string): Record<string, unknown> | undefined =>
    nodes.find(({ step }) => step?.definition.name === name)?.step?.options as Record<string, unknown> | undefined;
  const substrings = Number(optionsOf('tokenize')?.substrings ?? 0);
  const streams = new Map<string, StreamPlan>();
  const add = (name: string, parts: Partial<StreamPlan>): void =>
    void streams.set(name, { name, from: [], operators: [], sinks: [], ...parts });

  for (const { id, step, from, only } of nodes) {
    const isFed = failed.has(id) && !obstacles.has(id);
    if (step?.definition.role === 'source') {
      const reading: ReadingOptions = { types: ['row'], time: 'time', ...step.options };
      if (isFed) add(id, { source: feeder({ stage: id, reading, substrings }) });
      continue;
    }
    const letters = `letters of ${id}`;
    if (isFed) add(letters, { source: feeder({ stage: id, substrings }) });
    const inputs = [...from, letters].filter((name) => streams.has(name));
    const steps = step ? [{ ...onNetworkOf(optionsOf('dht'), step), id }] : [];
    if (inputs.length > 0)
      add(id, { from: inputs, only, [step?.definition.role === 'sink' ? 'sinks' : 'operators']: steps });
  }
  return { plan: { ...original, streams: [...streams.values()] }, obstacles };
}

/** In the order of the flow, and named as `wirePlan` names their stages. */
function nodesOf({ streams }: Plan): Node[] {
  const nodes: Node[] = [];
  const ends = new Map<string, string>();
  for (const { name, source, from, only, operators, sinks } of streams) {
    const copies = new Map<string, number>();
    const add = (step: Step, inputs: string[]): string => {
      const copy = (copies.get(step.definition.name) ?? 0) + 1;
      copies.set(step.definition.name, copy);
      const id = `${name}/${step.definition.name}${copy === 1 ? '' : `-${copy}`}`;
      nodes.push({ id, step, from: inputs });
      return id;
    };
    const start = `the start of ${name}`;
    nodes.push({ id: start, from: source ? [add(source, [])] : from.flatMap((input) => ends.get(input) ?? []), only });
    const end = operators.reduce((input, step) => add(step, [input]), start);
    for (const sink of sinks) add(sink, [end]);
    ends.set(name, end);
  }
  return nodes;
}

function obstaclesIn(nodes: readonly Node[], failed: ReadonlySet<string>): Map<string, string> {
  const leadingTo = (isGoal: (step: Step) => boolean): Set<string> => {
    const ids = new Set<string>();
    for (const { id, step, from } of nodes.toReversed()) {
      if (ids.has(id) || (step && isGoal(step))) for (const each of [id, ...from]) ids.add(each);
    }
    return ids;
  };
  const windowed = leadingTo(({ definition }) => definition.name === 'aggregate');
  const written = leadingTo(({ definition }) => definition.role === 'sink');
  const definitions = new Map(nodes.map(({ id, step }) => [id, step?.definition]));
  const obstacleOf = (id: string): string | undefined => {
    const definition = definitions.get(id);
    if (!definition) return id ? 'the pipeline has no such stage now' : 'it is not a dead letter';
    if (definition.role === 'source' && !JSON_SOURCES.includes(definition.name)) return NO_EVENT;
    if (windowed.has(id)) return WINDOW_IS_GONE;
    return written.has(id) ? undefined : 'no sink lies behind that stage now';
  };
  return new Map([...failed].flatMap((id) => [obstacleOf(id) ?? []].flat().map((why) => [id, why] as const)));
}

/** A step that looks hashes up does so through the `dht` source's nodes. Without them, it must keep to their network. */
function onNetworkOf(dht: Record<string, unknown> | undefined, step: Step): Step {
  const shared = Object.keys(networkOptions);
  if (!dht || !shared.every((name) => name in step.definition.schema.shape)) return step;
  return { ...step, options: { ...step.options, ...Object.fromEntries(shared.map((name) => [name, dht[name]])) } };
}
