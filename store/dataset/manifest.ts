import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { causeOf, WeirError } from '../../base/errors.js';
import { decodeWhole } from '../../protocols/input/decode.js';
import { ORIGIN_KINDS } from '../sightings/origins.js';

export const MANIFEST = 'manifest.json';
export const DATASET_FORMAT = 1;
const MAX_MANIFEST_BYTES = 64 * 2 ** 20;

const count = z.int().min(0);
const manifest = z.object({
  /** Rises when an earlier release could no longer read a data set. */
  dataset_format: z.literal(DATASET_FORMAT, 'expected 1; a later release of Weir may have written this'),
  /** Of Weir. */
  version: z.string(),
  options: z.object({ anonymise: z.boolean(), private: z.boolean() }),
  /** `checksum` is of the origin's rows in these files, whatever their order. */
  origins: z.array(
    z.object({
      name: z.string(),
      kind: z.enum(ORIGIN_KINDS),
      rows: count,
      checksum: z.string(),
      captures: z.array(z.object({ file: z.string(), sha256: z.string() })),
    }),
  ),
  sites: z.array(z.object({ site: z.string(), case_sensitive: z.boolean(), crawled: z.iso.datetime() })),
  left_out: z.object({ private_torrents: count, tables: z.array(z.string()) }),
  files: z.array(
    z.object({
      name: z.string().regex(/^[^/\\]+\.parquet$/, 'expected the name of a Parquet file in this folder'),
      rows: count,
      sha256: z.string(),
      /** For a table that a pipeline made. */
      table: z
        .object({
          name: z.string(),
          key: z.array(z.string()),
          columns: z.record(z.string(), z.string()),
          version: count.max(10_000),
        })
        .optional(),
    }),
  ),
});

export type Manifest = z.infer<typeof manifest>;

export async function sha256Of(path: string, signal?: AbortSignal): Promise<string> {
  const digest = createHash('sha256');
  for await (const chunk of createReadStream(path, { signal })) digest.update(chunk as Buffer);
  return digest.digest('hex');
}

/** A folder of torrents may well hold some other program's manifest.json. */
export function isDataset(folder: string): boolean {
  return (
    [MANIFEST, 'sightings.parquet', 'torrents.parquet'].filter((name) => existsSync(join(folder, name))).length > 1
  );
}

/** Reads a data set's manifest, and makes sure that each file is the one that it lists. */
export async function openDataset(folder: string, signal: AbortSignal): Promise<Manifest> {
  let path = join(folder, MANIFEST);
  try {
    if ((await stat(path)).size > MAX_MANIFEST_BYTES) throw new Error('it is too large for a manifest');
    const { data, error } = manifest.safeParse(JSON.parse(decodeWhole(await readFile(path)).toString()));
    if (!data) throw new Error(`${error.issues[0]?.path.join('.')}: ${error.issues[0]?.message}`);
    for (const { name, sha256 } of data.files) {
      if ((await sha256Of((path = join(folder, name)), signal)) !== sha256)
        throw new Error("its checksum is not the manifest's, so it was changed or cut short");
    }
    return data;
  } catch (error) {
    throw new WeirError(`${path}: ${causeOf(error)}. Nothing of this data set was read`);
  }
}
