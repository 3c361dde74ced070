import type { Plan, Step } from '../engine/plan.js';

const BRACKETS = { source: ['([', '])'], operator: ['[', ']'], sink: ['[(', ')]'] };

/** Quoted, with anything that Mermaid or HTML could act on written as a character code. */
const label = (text: string): string =>
  `"${text.replace(/[^\p{L}\p{N} ,._-]/gu, (sign) => `#${sign.codePointAt(0)};`)}"`;

/** The lines of a Mermaid flowchart, with a box for each stream. Options are left out: they may hold secrets. */
export function flowchart({ streams }: Plan): string[] {
  const boxes: string[] = [];
  const arrows: string[] = [];
  const outputs = new Map<string, string[]>();
  let nodes = 0;

  for (const [index, { name, source, from, only, operators, sinks }] of streams.entries()) {
    const add = (inputs: string[], shape: string): string[] => {
      const id = `n${++nodes}`;
      boxes.push(`    ${id}${shape}`);
      arrows.push(...inputs.map((input) => `  ${input} --> ${id}`));
      return [id];
    };
    const addStep = (inputs: string[], { definition }: Step): string[] =>
      add(inputs, BRACKETS[definition.role].join(label(definition.name)));

    boxes.push(`  subgraph s${index + 1}[${label(name)}]`);
    let output = source ? addStep([], source) : from.flatMap((input) => outputs.get(input) ?? []);
    if (only) output = add(output, `{{${label(`only ${only.join(', ')}`)}}}`);
    else if (!source && operators.length === 0 && (from.length > 1 || sinks.length === 0))
      output = add(output, '((" "))');
    output = operators.reduce(addStep, output);
    for (const sink of sinks) addStep(output, sink);
    boxes.push('  end');
    outputs.set(name, output);
  }
  return ['flowchart LR', ...boxes, ...arrows];
}
