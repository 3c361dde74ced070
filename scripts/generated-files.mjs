import { format, resolveConfig } from 'prettier';
import { catalogue } from '../dist/catalogue.js';
import { eventsOf, exampleOf, optionsOf } from '../dist/cli/reference.js';
import { loadDefinitions } from '../dist/engine/listing.js';
import { pipelineSchema } from '../dist/engine/config/json-schema.js';
import { eventDefinitions } from '../dist/events/index.js';
import { batchOptions } from '../dist/engine/sink.js';
import * as library from '../dist/index.js';
import { shipped } from '../dist/package-root.js';

const definitions = await loadDefinitions(catalogue);
const ROLES = { source: 'Sources', operator: 'Operators', sink: 'Sinks' };

const code = (text) => `\`${text}\``;
/** Markdown would take a bare `*` or `<` outside code for its own. */
const prose = (text) => text.replace(/`[^`]*`|[*<]/g, (match) => (match.length > 1 ? match : `\\${match}`));
const table = (head, rows) =>
  [head, head.map(() => '---'), ...rows]
    .map((row) => `| ${row.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');

function optionTable(options) {
  const preset = (text) => (text === '' || text === 'required' ? text : code(text));
  const rows = options.map((option) => [
    code(option.name),
    option.type,
    preset(option.default),
    prose(option.description),
  ]);
  return rows.length > 0 ? [table(['Option', 'Type', 'Default', 'Meaning'], rows)] : [];
}

const isShared = ({ name }) => Object.hasOwn(batchOptions, name);
const titleOf = ({ name, role }) =>
  definitions.filter((other) => other.name === name).length > 1 ? `${name} ${role}` : name;

function componentSection(definition) {
  const exported = Object.keys(library).find((name) => library[name].definition === definition);
  return [
    `### ${titleOf(definition)}`,
    prose(definition.summary.replace(/\.?$/, '.')),
    `${eventsOf(definition)} In TypeScript: ${code(`${exported}()`)}.`,
    prose(`Delivery: ${definition.delivery}`),
    ...optionTable(optionsOf(definition).filter((option) => definition.role !== 'sink' || !isShared(option))),
    `\`\`\`yaml\n${exampleOf(definition)}\n\`\`\``,
  ];
}

function referencePage() {
  const ofRole = (role) => definitions.filter((definition) => definition.role === role);
  const link = (definition) => `[${definition.name}](#${titleOf(definition).replace(' ', '-')})`;
  const events = eventDefinitions()
    .filter(({ freeFields }) => !freeFields)
    .map(({ type, schema: { shape } }) => [
      code(type),
      Object.keys(shape)
        .filter((field) => field !== 'type')
        .map(code)
        .join(', '),
    ]);
  const sharedBySinks = [
    'Every sink also has these options.',
    ...optionTable(optionsOf(ofRole('sink')[0]).filter(isShared)),
  ];
  return [
    "<!-- Written by `npm run generate` from the components' definitions. Edit those. -->",
    '# Components',
    '`weir list NAME` prints the same for one component. A duration is written `500ms`, `4s`, `10m`, `2h` or `30d`, a size `8MiB` or `20GB`, and a rate `50/s` or `1/4s`.',
    Object.entries(ROLES)
      .map(([role, title]) => `- ${title}: ${ofRole(role).map(link).join(', ')}`)
      .join('\n'),
    '## Events',
    table(['Type', 'Fields'], [...events, [code('row'), 'those that `select` or a plug-in chose']]),
    ...Object.entries(ROLES).flatMap(([role, title]) => [
      `## ${title}`,
      ...(role === 'sink' ? sharedBySinks : []),
      ...ofRole(role).flatMap(componentSection),
    ]),
  ].join('\n\n');
}

/** The text of each generated file, by its path. */
export async function generatedFiles() {
  const files = {
    'docs/components.md': referencePage(),
    'pipeline.schema.json': JSON.stringify(pipelineSchema(definitions)),
  };
  const formatted = Object.entries(files).map(async ([name, text]) => {
    const filepath = shipped(name);
    return [filepath, await format(text, { ...(await resolveConfig(filepath)), filepath })];
  });
  return Object.fromEntries(await Promise.all(formatted));
}
