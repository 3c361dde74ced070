import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { isAbsolute } from 'node:path';
import type * as Glob from 'tinyglobby';
import { z } from 'zod';

export const INPUT_FILE_FORMAT = 'input-file';
export const STANDARD_INPUT = '-';
const MAX_PATHS = 1_000_000;

/** For an option that names a file or folder to read. `weir run` refuses to start if it is not there. */
export const inputFile = z.string().min(1).meta({ format: INPUT_FILE_FORMAT });

/** For an option that names several. Globs are expanded as it is read, so a run never takes its own output for input. */
export function globbed(path: z.ZodString = inputFile): z.ZodArray<z.ZodString> {
  return z
    .array(path)
    .overwrite((paths) => paths.flatMap(filesNamedBy))
    .refine((paths) => paths.length <= MAX_PATHS, `it names more than ${MAX_PATHS.toLocaleString('en')} files`);
}

export const isUrl = (path: string): boolean => /^[a-z][a-z\d+.-]+:\/\//i.test(path);

export const isGlob = (path: string): boolean => /[*?[{]/.test(path) && !isUrl(path) && !existsSync(path);

/** In name order, with log-2 before log-10. A glob that matches nothing stays, and so is reported as missing. */
export function filesNamedBy(path: string): string[] {
  if (!isGlob(path)) return [path];
  // Few runs need it, and options are read synchronously.
  const { globSync } = createRequire(import.meta.url)('tinyglobby') as typeof Glob;
  const files = globSync(path, { absolute: isAbsolute(path), expandDirectories: false });
  return files.length > 0 ? files.sort(new Intl.Collator('en', { numeric: true }).compare) : [path];
}
