// The files that pages load. Libraries come from where npm installed them, so nothing is bundled or fetched elsewhere.

import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Hono } from 'hono';
import { etag } from 'hono/etag';
import { resolve } from 'import-meta-resolve';
import { shipped } from '../package-root.js';

const TYPES: Record<string, string> = { '.css': 'text/css', '.js': 'text/javascript', '.svg': 'image/svg+xml' };
/** What web/browser imports. */
const LIBRARIES = [
  ...['autocomplete', 'commands', 'lang-sql', 'language', 'lint', 'view'].map((name) => `@codemirror/${name}`),
  '@lezer/highlight',
  'echarts',
];
/** Each other library is one file as it is. */
const SINGLE_FILE_BUILDS: Record<string, string> = { echarts: 'echarts/dist/echarts.esm.min' };
const IMPORT = /^(?:import|export) .*from ['"]([^.'"][^'"]*)['"];?$/gm;

let found: Map<string, string> | undefined;

/** The path of each library, and of each that those import. */
function libraries(): Map<string, string> {
  if (found) return found;
  const paths = new Map<string, string>();
  const add = (name: string, importer: string): void => {
    if (paths.has(name)) return;
    const url = resolve(SINGLE_FILE_BUILDS[name] ?? name, importer);
    paths.set(name, fileURLToPath(url));
    if (name in SINGLE_FILE_BUILDS) return;
    for (const [, imported = ''] of readFileSync(new URL(url), 'utf8').matchAll(IMPORT)) add(imported, url);
  };
  for (const name of LIBRARIES) add(name, import.meta.url);
  return (found = paths);
}

/** Tells a browser where each library is. */
export function importMap(): string {
  const imports = [...libraries().keys()].map((name): [string, string] => [name, `/static/libraries/${name}.js`]);
  return JSON.stringify({ imports: Object.fromEntries(imports) });
}

function pathOf(name: string): string | undefined {
  const library = /^libraries\/(.+)\.js$/.exec(name)?.[1];
  if (library) return libraries().get(library);
  if (!/^([a-z-]+\/)?[a-z-]+\.\w+$/.test(name)) return undefined;
  return name.endsWith('.js') ? shipped('dist', 'browser', name) : shipped('web', 'static', name);
}

export const assets = new Hono().get('/:name{.+}', etag(), async (c) => {
  const name = c.req.param('name');
  const [path, type] = [pathOf(name), TYPES[extname(name)]];
  const content = path && type && (await readFile(path).catch(() => undefined));
  if (!content) return c.text('There is no such file.\n', 404);
  return c.body(content, 200, { 'Content-Type': `${type}; charset=utf-8`, 'Cache-Control': 'no-cache' });
});
