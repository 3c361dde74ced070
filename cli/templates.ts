import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { matchName, unknownName } from '../base/names.js';
import { causeOf, UsageError, WeirError } from '../base/errors.js';
import { shipped } from '../package-root.js';
import { shippedPipelines } from './pipelines.js';

/** The examples that are templates, each with the stem of its files' names. */
const EXAMPLES = { starter: 'pipeline', plugin: 'plugin' };
/** A path from a template to another shipped file, which a copy has to reach from elsewhere. */
const SHIPPED_PATH = /(['"]?)(?:\.\.\/)+(sample\/[\w./-]+)\1/g;

/** Copies a template's files into the current folder, named `name.*`. Gives their paths, the pipeline's first. */
export function writeTemplate(word: string, name: string | undefined): string[] {
  const templates = [...Object.keys(EXAMPLES), ...shippedPipelines()];
  const template = matchName(word, templates);
  if (!template) {
    const advice = /\.ya?ml$/i.test(word) ? `\nTo name the file, use --name ${word}.` : '';
    throw new UsageError(unknownName('template', word, templates) + advice);
  }
  const isExample = Object.hasOwn(EXAMPLES, template);
  const stem = isExample ? EXAMPLES[template as keyof typeof EXAMPLES] : template;
  const origin = isExample ? shipped('examples', template) : shipped('pipelines');
  // `weir run dht` would still mean the shipped pipeline, and both would share their saved state.
  const newStem = name ?? (isExample ? stem : `my-${stem}`);

  const others = readdirSync(origin).filter((file) => file.startsWith(`${stem}.`) && file !== `${stem}.yaml`);
  const copies = [`${stem}.yaml`, ...others].map((file, index) => {
    const text = readFileSync(join(origin, file), 'utf8')
      .replace(new RegExp(`(?<![\\w-])${stem}(?=\\.(test\\.yaml|yaml|mjs)\\b)`, 'g'), newStem)
      .replace(SHIPPED_PATH, (_, __, path: string) => JSON.stringify(reach(path)));
    const header = index === 0 ? `# yaml-language-server: $schema=${reach('pipeline.schema.json')}\n` : '';
    return { path: newStem + file.slice(stem.length), text: header + text };
  });
  const taken = copies.find(({ path }) => existsSync(path));
  if (taken) throw new WeirError(`${taken.path} exists, so nothing was written; choose another name with --name`);
  for (const { path, text } of copies) {
    try {
      writeFileSync(path, text, { flag: 'wx' });
    } catch (error) {
      throw new WeirError(`can't write ${path}: ${causeOf(error)}`);
    }
  }
  return copies.map(({ path }) => path);
}

/** Relative where Weir is installed in the folder, so that the project can move. */
function reach(file: string): string {
  const local = relative('.', shipped(file));
  return (local.startsWith(`node_modules${sep}`) ? `./${local}` : shipped(file)).replaceAll(sep, '/');
}
