import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import ts from 'typescript';
import { expect, it } from 'vitest';
import { root } from '../support/weir.js';

it('has no circle of imports in engine/, not even of types', () => {
  const folder = join(root, 'engine');
  const files = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.ts'));
  const importsOf = (file) =>
    ts
      .preProcessFile(readFileSync(join(folder, file), 'utf8'))
      .importedFiles.map(({ fileName }) => relative(folder, join(folder, dirname(file), fileName)).replace(/js$/, 'ts'))
      .filter((name) => files.includes(name));
  const [circles, done] = [[], new Set()];
  const visit = (file, path) => {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(' > '));
    else if (!done.has(file)) for (const next of importsOf(file)) visit(next, [...path, file]);
    done.add(file);
  };
  for (const file of files) visit(file, []);
  expect(importsOf('run.ts')).toContain('stage.ts');
  expect(circles).toEqual([]);
});
