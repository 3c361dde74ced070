import { sleep } from '../../base/clock.js';
import { defineOperator, defineSource } from '../../engine/component.js';
import type { DeadLetter } from '../../engine/dead-letters.js';
import { causeOf } from '../../base/errors.js';
import { eventKinds, keyOf, type WeirEvent } from '../../engine/event.js';
import type { Plan, Step } from '../../engine/plan.js';
import { transform } from '../../engine/transform.js';
import type { TestCase } from './cases.js';
import { compare, type Difference } from './compare.js';
import { START, type GivenEvents } from './given-events.js';
import { runVirtually } from './virtual-run.js';

const MAX_SHOWN_LETTERS = 5;

/** Runs one case, and gives what went otherwise than it expects. */
export async function runCase(testCase: TestCase): Promise<Difference[]> {
  const { at, expectations, failed } = testCase;
  try {
    const letters: DeadLetter[] = [];
    const inputs = new Map<string, GivenEvents>();
    for (const [stream, input] of testCase.inputs) {
      inputs.set(stream, 'events' in input ? input : await readAhead(testCase.plan, stream, input, letters));
    }
    const tally = { uncommitted: 0 };
    const starts = [...inputs.values()].filter(({ events }) => events.length > 0).map(({ start }) => start);
    const observed = await runVirtually(rewrite(testCase, inputs, tally), starts.length ? Math.min(...starts) : START);

    const problems = unexpectedFailures([...letters, ...observed.letters], failed);
    if (tally.uncommitted > 0 && !observed.isCutShort)
      problems.push('the input was never committed: an operator did not release a hold()');
    const differences = [...expectations].flatMap(([stream, expectation]) =>
      compare(expectation, observed.arrivals.get(stream) ?? []).map(({ at, message }) => ({
        at,
        message: `${stream}: ${message}`,
      })),
    );
    return [...problems.map((message) => ({ at, message })), ...differences];
  } catch (error) {
    return [{ at, message: causeOf(error) }];
  }
}

/** A source is read to its end first, so that its events can then come at their own times however fast it reads. */
async function readAhead(plan: Plan, name: string, source: Step, letters: DeadLetter[]): Promise<GivenEvents> {
  const streams = [{ name, source, from: [], operators: [], sinks: [] }];
  const observed = await runVirtually({ ...plan, streams }, START);
  for (const letter of observed.letters) letters.push(letter);
  const events = (observed.arrivals.get(name) ?? []).map(({ event }) => event);
  return { events, start: events[0] ? Math.floor(events[0].time / 1000) : START };
}

function rewrite(
  { plan, mocks, live }: TestCase,
  inputs: Map<string, GivenEvents>,
  tally: { uncommitted: number },
): Plan {
  const streams = plan.streams.map((stream) => {
    const input = inputs.get(stream.name);
    const operators = stream.operators.map((step) => (mocks.has(step) ? mockOf(step, mocks.get(step) ?? []) : step));
    if (!input && !stream.source) return { ...stream, operators };
    return { ...stream, operators, from: [], source: feederOf(input?.events ?? [], live, tally) };
  });
  return { ...plan, streams };
}

function feederOf(events: readonly WeirEvent[], live: boolean, tally: { uncommitted: number }): Step {
  const { definition } = defineSource({
    name: 'input',
    summary: "Gives a case's events, each at its own time.",
    gives: eventKinds,
    options: {},
    example: {},
    async run(_, outlet, { run: { clock } }) {
      for (const event of events) {
        const wait = Math.floor(event.time / 1000) - clock.now();
        if (wait > 0) await sleep(clock, wait, outlet.signal);
        if (outlet.signal.aborted) return;
        if (live) outlet.emit(event);
        else {
          tally.uncommitted++;
          await outlet.deliver([event], () => tally.uncommitted--);
        }
      }
    },
  });
  return { definition, options: {} };
}

function mockOf(step: Step, answers: readonly WeirEvent[]): Step {
  const options = step.definition.mockedBy?.(step.options, answers);
  if (options) return { ...step, options };
  const byKey = new Map<string, WeirEvent[]>();
  for (const answer of answers) byKey.set(keyOf(answer), [...(byKey.get(keyOf(answer)) ?? []), answer]);
  const { definition } = defineOperator({
    name: step.definition.name,
    summary: 'Answers each event with the given events that have its key.',
    options: {},
    example: {},
    create: () =>
      transform((event: WeirEvent) =>
        (byKey.get(keyOf(event)) ?? []).map((answer) => ({ ...answer, time: event.time })),
      ),
  });
  return { definition, options: {} };
}

function unexpectedFailures(letters: readonly DeadLetter[], expected: number): string[] {
  if (letters.length === expected) return [];
  const reasons = letters.slice(0, MAX_SHOWN_LETTERS).map(({ stage, reason }) => `${stage}: ${reason}`);
  return [`${letters.length} failed, expected ${expected}`, ...reasons];
}
