import { z } from 'zod';
import type { Catalogue } from '../listing.js';
import { eventTypes, typeOfKind } from '../event.js';
import type { Step, StreamPlan } from '../plan.js';
import type { Role } from '../stage.js';
import { flatItemsOf, type Entry, type Value } from './document.js';
import { matchName, unknownName } from '../../base/names.js';
import { merged, narrowed, withDeclared } from './given-fields.js';
import { conditionsOf, otherwiseStep } from './otherwise.js';
import type { Place, Problems } from './problems.js';
import { readStep, type Kinds } from './steps.js';
import { entriesOf, ValueReader } from './values.js';

const STREAM_KEYS = ['enabled', 'source', 'from', 'otherwise', 'only', 'fields', 'operators', 'sinks'] as const;
const MAX_FIELDS = 1000;
const MAX_STEPS = 10_000;
type Keys = Partial<Record<(typeof STREAM_KEYS)[number], Entry>>;

/** A stream that runs, with what it gives; 'off' for one that is disabled, or whose inputs all are. */
type Outcome = { gives: Kinds } | 'off';

/** Reads the streams, each after those that it takes from. */
export class StreamsReader {
  private readonly plans: StreamPlan[] = [];
  private readonly outcomes = new Map<string, Outcome>();
  private readonly reading: string[] = [];
  private readonly byName: Map<string, Entry>;
  private readonly names: string[];
  private readonly otherwise = new Map<StreamPlan, Place>();
  private steps = 0;

  constructor(
    private readonly entries: readonly Entry[],
    private readonly catalogue: Catalogue,
    private readonly substitute: (value: Value) => Value,
    private readonly problems: Problems,
  ) {
    this.byName = new Map(entries.map((entry) => [entry.key, entry]));
    this.names = [...this.byName.keys()];
  }

  async read(): Promise<StreamPlan[]> {
    for (const entry of this.entries) await this.outcomeOf(entry);
    if (this.problems.count === 0) this.addOtherwiseSteps();
    return this.plans;
  }

  private addOtherwiseSteps(): void {
    const conditions = new Map(this.otherwise.size > 0 ? this.plans.map((plan) => [plan, conditionsOf(plan)]) : []);
    // The sibling that had the condition may be switched off, which leaves everything.
    const isAnyOff = [...this.outcomes.values()].includes('off');
    for (const [plan, at] of this.otherwise) {
      const [input = ''] = plan.from;
      const siblings = [...conditions].flatMap(([other, tests]) =>
        other.from.includes(input) && !this.otherwise.has(other) && tests.length > 0 ? [tests] : [],
      );
      if (siblings.length === 0 && !isAnyOff) {
        this.problems.add(at, `no other stream that takes from "${input}" has "only" or starts with a filter`);
      }
      plan.operators.unshift(otherwiseStep(siblings));
    }
  }

  private async outcomeOf(entry: Entry): Promise<Outcome> {
    let outcome = this.outcomes.get(entry.key);
    if (outcome) return outcome;
    this.reading.push(entry.key);
    outcome = await this.readStream(entry);
    this.reading.pop();
    this.outcomes.set(entry.key, outcome);
    return outcome;
  }

  private async readStream({ key: name, at, value }: Entry): Promise<Outcome> {
    const { problems } = this;
    const before = problems.count;
    const keys = entriesOf(value, 'stream key', STREAM_KEYS, problems);
    if (this.setting(keys, 'enabled', z.boolean().optional()) === false) return 'off';
    if (keys.source && keys.from) problems.add(keys.from.at, `the stream "${name}" has both "source" and "from"`);
    if (!keys.source && !keys.from && problems.count === before) {
      problems.add(at, `the stream "${name}" needs a "source", or "from" with the streams that feed it`);
    }

    const plan: StreamPlan = { name, from: [], operators: [], sinks: [] };
    let kinds: Kinds;
    const add = async (step: Value, role: Role, steps: Step[]): Promise<Kinds> => {
      if (++this.steps > MAX_STEPS) problems.stop(step.at, `more than ${MAX_STEPS} sources, operators and sinks`);
      const read = await readStep(step, role, kinds, this.catalogue, problems);
      if (read.step) steps.push(read.step);
      return read.gives;
    };
    if (keys.source) {
      const sources: Step[] = [];
      kinds = await add(this.substitute(keys.source.value), 'source', sources);
      plan.source = sources[0];
    } else if (keys.from) {
      const inputs = await this.readInputs(keys.from, plan);
      if (inputs === 'off') return 'off';
      kinds = inputs.gives;
    }
    plan.only = this.setting(keys, 'only', z.array(z.enum(eventTypes())).min(1).optional());
    if (keys.only && plan.only && kinds) {
      const kept = kinds.filter((kind) => plan.only?.includes(typeOfKind(kind)));
      if (kept.length === 0)
        problems.add(keys.only.at, `no such event arrives here, only ${kinds.map(typeOfKind).join(', ')}`);
      kinds = narrowed(kinds, kept);
    }
    const declared = this.setting(keys, 'fields', z.array(z.string().min(1)).max(MAX_FIELDS).optional());
    if (declared && kinds) kinds = withDeclared(kinds, declared);
    if (keys.otherwise && this.setting(keys, 'otherwise', z.boolean().optional())) {
      if (this.listOf(keys.from).length === 1) this.otherwise.set(plan, keys.otherwise.at);
      else problems.add(keys.otherwise.at, '"otherwise" needs "from" with one stream');
    }
    for (const step of this.listOf(keys.operators)) kinds = await add(step, 'operator', plan.operators);
    for (const step of this.listOf(keys.sinks)) await add(step, 'sink', plan.sinks);
    this.plans.push(plan);
    return { gives: kinds };
  }

  private async readInputs(from: Entry, plan: StreamPlan): Promise<Outcome> {
    const items = this.listOf(from);
    if (items.length === 0) this.problems.add(from.at, '"from" names no stream');
    const outcomes: Outcome[] = [];
    for (const item of items) outcomes.push(await this.readInput(item, plan));
    const running = outcomes.filter((outcome) => outcome !== 'off');
    if (running.length === 0) return 'off';
    const ways = running.flatMap(({ gives }) => (gives ? [gives] : []));
    return { gives: ways.length === running.length ? merged(ways) : undefined };
  }

  private async readInput(item: Value, plan: StreamPlan): Promise<Outcome> {
    const word = item.kind === 'scalar' ? item.text : '';
    const input = this.byName.get(word) ?? this.byName.get(matchName(word, this.names) ?? word);
    if (!input) this.problems.add(item.at, unknownName('stream', word, this.names));
    else if (plan.from.includes(input.key)) this.problems.add(item.at, `"${input.key}" is given twice`);
    else if (this.reading.includes(input.key)) {
      const cycle = [...this.reading.slice(this.reading.indexOf(input.key)), input.key];
      this.problems.add(item.at, `the streams form a cycle: ${cycle.reverse().join(' → ')}`);
    } else {
      const outcome = await this.outcomeOf(input);
      if (outcome !== 'off') plan.from.push(input.key);
      return outcome;
    }
    return { gives: undefined };
  }

  private listOf(entry: Entry | undefined): Value[] {
    return flatItemsOf(entry && this.substitute(entry.value));
  }

  private setting<Result>(keys: Keys, name: keyof Keys, schema: z.ZodType<Result>): Result | undefined {
    const entry = keys[name];
    return entry && new ValueReader(name, this.substitute(entry.value), this.problems).read(schema);
  }
}
