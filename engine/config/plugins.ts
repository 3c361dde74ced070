import { existsSync } from 'node:fs';
import modules from 'node:module';
import { dirname, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { resolve as resolveImport } from 'import-meta-resolve';
import { z } from 'zod';
import { listingOf, type Catalogue } from '../listing.js';
import { THIS_ENGINE, type Component, type Definition } from '../component.js';
import { causeOf } from '../../base/errors.js';
import { isEventDefinition, register, type EventDefinition } from '../event.js';
import type { Value } from './document.js';
import { matchName } from '../../base/names.js';
import * as hooks from './plugin-imports.js';
import type { Problems } from './problems.js';

const NAME = /^[a-z][a-z0-9]*(-[a-z0-9]+)*$/;
const IS_PATH = /^(\.{1,2})?[/\\]|^[a-z]:[/\\]/i;
let hasHooks = false;
const fromPlugins = new WeakSet<Definition>();

export const isFromPlugin = (definition: Definition): boolean => fromPlugins.has(definition);

/** Adds the components that each module exports. Paths and packages are looked up from the pipeline's file. */
export async function loadPlugins(
  specifiers: readonly Value[],
  builtIn: Catalogue,
  problems: Problems,
): Promise<Catalogue> {
  const catalogue = [...builtIn];
  const events = new Map<string, EventDefinition>();
  for (const value of specifiers) {
    if (value.kind !== 'scalar' || !value.text) {
      problems.add(value.at, 'expected a plug-in as ./file.mjs or as the name of a package');
      continue;
    }
    try {
      const exported = await importPlugin(locate(value.text, resolve(problems.file)));
      for (const event of exported.filter(isEventDefinition)) {
        if ((events.get(event.type) ?? event) !== event) throw new Error(`there already is an event "${event.type}"`);
        events.set(event.type, event);
        register(event);
      }
      for (const component of exported.filter(isComponent)) {
        const { definition } = component;
        const namesake = catalogue.find(({ role, name }) => role === definition.role && name === definition.name);
        if ((await namesake?.load())?.definition === definition) continue;
        checkDefinition(definition, catalogue);
        catalogue.push(listingOf(component));
        fromPlugins.add(definition);
      }
    } catch (error) {
      problems.add(value.at, `can't load the plug-in "${value.text}": ${explain(error)}`);
    }
  }
  // Each use of a component that failed to load would be one more, misleading, mistake.
  if (problems.count > 0 && specifiers.length > 0 && catalogue.length === builtIn.length) problems.throwIfAny();
  return catalogue;
}

function locate(specifier: string, pipeline: string): string {
  const path = resolve(dirname(pipeline), specifier);
  const isFile = IS_PATH.test(specifier) || (/\.[cm]?[jt]s$/.test(specifier) && existsSync(path));
  if (isFile && !existsSync(path)) throw new Error(`there is no file ${path}`);
  if (isFile) return pathToFileURL(path).href;
  try {
    return resolveImport(specifier, pathToFileURL(pipeline).href);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_MODULE_NOT_FOUND') throw error;
    throw new Error(`there is no such file or installed package in ${dirname(pipeline)}`, { cause: error });
  }
}

const isComponent = (value: unknown): value is Component => typeof value === 'function' && 'definition' in value;

async function importPlugin(url: string): Promise<unknown[]> {
  if (!hasHooks) {
    // Node 20 has only `register`, which newer ones deprecate.
    const { registerHooks } = modules as { registerHooks?: (hooks: object) => void };
    if (registerHooks) registerHooks(hooks);
    else modules.register('./plugin-imports.js', import.meta.url);
    hasHooks = true;
  }
  const exported: unknown[] = Object.values((await import(url)) as object);
  if (exported.some((value) => isComponent(value) || isEventDefinition(value))) return exported;
  throw new Error('it exports nothing made by defineSource, defineOperator, defineSink or defineEvent');
}

/** Plain JavaScript has no compiler to catch these. */
function checkDefinition(definition: Definition, known: Catalogue): void {
  const { name, role, summary, schema, engine } = definition;
  if (engine !== THIS_ENGINE) {
    throw new Error(`"${name}" was made by another copy of Weir; import "weir" from an ES module, and don't bundle it`);
  }
  if (typeof name !== 'string' || !NAME.test(name)) {
    throw new Error(`a component's name is lower case with hyphens, not "${name}"`);
  }
  if (known.some((other) => other.role === role && matchName(name, [other.name]))) {
    throw new Error(`there already is ${role === 'operator' ? 'an' : 'a'} ${role} named "${name}"`);
  }
  if (typeof summary !== 'string') throw new Error(`"${name}" needs a summary`);
  const adds = typeof definition.adds === 'object' ? Object.values(definition.adds) : [];
  if (Array.isArray(definition.adds) || !adds.every((field) => field instanceof z.ZodType)) {
    throw new Error(`"adds" of "${name}" takes a schema for each field, such as { country: z.string() }`);
  }
  try {
    z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  } catch (error) {
    throw new Error(`each option of "${name}" must be a schema of zod 4, such as z.string()`, { cause: error });
  }
}

function explain(error: unknown): string {
  const cause = causeOf(error).split('\n')[0] ?? '';
  if ((error as NodeJS.ErrnoException | undefined)?.code === 'ERR_UNKNOWN_FILE_EXTENSION') {
    return 'this Node runs only JavaScript files; compile it, or use Node 22.18 or newer for TypeScript';
  }
  if (/import statement outside a module|Unexpected token 'export'/.test(cause)) {
    return 'Node takes it for CommonJS; name it .mjs, or set "type": "module" in package.json';
  }
  if (!(error instanceof Error) || error.name === 'Error') return cause;
  if (error instanceof SyntaxError && !cause.includes('export named')) return `${cause}; "node --check" shows where`;
  const [, url, place] = /(file:\/\/[^\s)]+?)(:\d+(?::\d+)?)/.exec(error.stack ?? '') ?? [];
  return url ? `${cause} (${fileURLToPath(url)}${place})` : cause;
}
