import type { Definition } from '../engine/component.js';
import { readOutline } from '../engine/config/outline.js';
import { alignColumns } from './columns.js';
import { findPipeline, shippedPipelines } from './pipelines.js';
import { eventsOf, exampleOf, optionsOf } from './reference.js';

const indent = (lines: readonly string[]): string[] => lines.map((line) => (line ? `  ${line}` : ''));
const firstSentence = (text: string): string => text.split(/(?<=\.) (?=[A-Z`])/)[0] ?? '';

function section(title: string, rows: readonly (readonly string[])[]): string[] {
  return rows.length > 0 ? [`${title}:`, ...indent(alignColumns(rows, [false, false])), ''] : [];
}

export function listComponents(definitions: readonly Definition[]): string[] {
  const titles = { source: 'Sources', operator: 'Operators', sink: 'Sinks' };
  return Object.entries(titles).flatMap(([role, title]) =>
    section(
      title,
      definitions.filter((other) => other.role === role).map(({ name, summary }) => [name, firstSentence(summary)]),
    ),
  );
}

export async function listShippedPipelines(): Promise<string[]> {
  const row = async (name: string): Promise<string[]> => [
    name,
    firstSentence((await readOutline(findPipeline(name))).description),
  ];
  return section('Pipelines', await Promise.all(shippedPipelines().map(row)));
}

export function describeComponent(definition: Definition): string[] {
  const options = optionsOf(definition).flatMap(({ name, type, default: preset, description }) => [
    `${name} (${type}${preset === '' ? '' : preset === 'required' ? '; required' : `; default ${preset}`})`,
    ...(description ? [`    ${description}`] : []),
  ]);
  return [
    `${definition.name} (${definition.role})`,
    ...indent([definition.summary, eventsOf(definition), ...(definition.delivery ? [definition.delivery] : [])]),
    '',
    ...(options.length > 0 ? ['Options:', ...indent(options), ''] : []),
    'Example:',
    ...indent(exampleOf(definition).split('\n')),
    '',
  ];
}

export async function describePipeline(nameOrPath: string): Promise<string[]> {
  const { description, params } = await readOutline(findPipeline(nameOrPath));
  return [
    `${nameOrPath} (pipeline)`,
    ...(description ? indent([description]) : []),
    '',
    ...(params ? [...params.replaceAll('\t', ' ').split('\n'), ''] : []),
  ];
}
