import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { resolve as resolveImport } from 'import-meta-resolve';
import type { Component, Definition } from '../component.js';
import { causeOf } from '../errors.js';
import type { Value } from './document.js';
import type { Problems } from './problems.js';

/** Adds the components that each module exports. Paths and packages are looked up from the pipeline's file. */
export async function loadPlugins(
  modules: readonly Value[],
  builtIn: readonly Definition[],
  problems: Problems,
): Promise<Definition[]> {
  const definitions = [...builtIn];
  for (const module of modules) {
    const specifier = module.kind === 'scalar' ? module.text : '';
    try {
      const url = resolveImport(specifier, pathToFileURL(resolve(problems.file)).href);
      const components = new Set(Object.values((await import(url)) as object).filter(isComponent));
      if (components.size === 0) throw new Error('it exports no source, operator or sink');
      for (const { definition } of components) {
        const { name, role } = definition;
        if (definitions.some((other) => other.name === name && other.role === role)) {
          throw new Error(`there already is a ${role} named "${name}"`);
        }
        definitions.push(definition);
      }
    } catch (error) {
      const advice = /^[^./].*\.[cm]?js$/.test(specifier) ? `; a local file is written "./${specifier}"` : '';
      problems.add(module.at, `can't load the plug-in "${specifier}": ${causeOf(error)}${advice}`);
    }
  }
  return definitions;
}

function isComponent(value: unknown): value is Component {
  return typeof value === 'function' && 'definition' in value;
}
