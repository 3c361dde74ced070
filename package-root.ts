import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const root = dirname(createRequire(import.meta.url).resolve('weir/package.json'));

/** A file that ships with Weir, wherever it is installed. */
export function shipped(...path: string[]): string {
  return join(root, ...path);
}
