import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const root = dirname(createRequire(import.meta.url).resolve('weir/package.json'));

/** A file that ships with Weir, wherever it is installed. */
export function shipped(...path: string[]): string {
  return join(root, ...path);
}

export function ownVersion(): string {
  return (JSON.parse(readFileSync(shipped('package.json'), 'utf8')) as { version: string }).version;
}
