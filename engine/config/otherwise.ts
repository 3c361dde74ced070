import { defineOperator } from '../component.js';
import type { WeirEvent } from '../event.js';
import type { Step, StreamPlan } from '../plan.js';
import { keepIf } from '../transform.js';

type Test = (event: WeirEvent) => boolean;

/** What a stream asks of an event before it works on it: its `only`, and the filters that it starts with. */
export function conditionsOf({ only, operators }: StreamPlan): Test[] {
  const tests: Test[] = only ? [({ type }) => only.includes(type)] : [];
  for (const { definition, options } of operators) {
    if (!definition.condition) break;
    tests.push(definition.condition(options));
  }
  return tests;
}

/** The first step of a stream with `otherwise`. Each of `siblings` is one stream's conditions. */
export function otherwiseStep(siblings: readonly Test[][]): Step {
  const { definition } = defineOperator({
    name: 'otherwise',
    summary: "Keeps the events that meet no sibling stream's conditions.",
    options: {},
    example: {},
    create: () => keepIf((event: WeirEvent) => !siblings.some((tests) => takes(tests, event)), 'taken by a sibling'),
  });
  return { definition, options: {} };
}

function takes(tests: readonly Test[], event: WeirEvent): boolean {
  try {
    return tests.every((meets) => meets(event));
  } catch {
    // The sibling fails on it too, and writes the dead letter.
    return true;
  }
}
