import { itemsOf, parseYaml, readYamlFile, type Entry } from './document.js';
import { matchName } from '../../base/names.js';
import { Problems } from './problems.js';

/** What a pipeline file says of itself, whatever its parameters are set to. */
export interface Outline {
  description: string;
  /** The `params` block as written, since its comments are what explains it. */
  params: string;
  /** Disabled ones too. */
  streams: string[];
}

export async function readOutline(file: string): Promise<Outline> {
  const text = await readYamlFile(file);
  const root = parseYaml(text, new Problems(file));
  const entries = root.kind === 'map' ? root.entries : [];
  const find = (name: string): Entry | undefined => entries.find(({ key }) => matchName(key, [name]));
  const [description] = itemsOf(find('description')?.value);
  const [params, streams] = [find('params'), find('streams')?.value];
  const next = params && entries[entries.indexOf(params) + 1];
  const lines = params ? text.split(/\r?\n/).slice(params.at.line - 1, next && next.at.line - 1) : [];
  // Unindented comments at the end belong to the next key.
  while (lines.length > 0 && /^(#|\s*$)/.test(lines.at(-1) ?? '')) lines.pop();
  return {
    description: description?.kind === 'scalar' ? description.text.trim().replace(/\s+/g, ' ') : '',
    params: lines.join('\n'),
    streams: streams?.kind === 'map' ? streams.entries.map(({ key }) => key) : [],
  };
}
