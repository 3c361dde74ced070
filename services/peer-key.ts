import { randomBytes } from 'node:crypto';
import { link, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { causeOf, WeirError } from '../base/errors.js';
import type { Service } from '../engine/run.js';

export const peerKeyOption = z
  .string()
  .min(16)
  .optional()
  .describe(
    'Secret for hashing addresses, shared by crawlers that feed one store. Default: one kept in the data folder',
  );

/** The data folder's own secret for hashing peers' addresses. */
export const peerKey: Service<string> = {
  async open({ settings }) {
    const fresh = randomBytes(16).toString('hex');
    if (settings.dry) return fresh;
    const path = join(settings.data, 'peer-key');
    const draft = `${path}.${process.pid}`;
    try {
      await mkdir(settings.data, { recursive: true, mode: 0o700 });
      // Linking fails if the key exists, and never shows another process half a file.
      await writeFile(draft, fresh, { mode: 0o600 });
      await link(draft, path).catch((error: NodeJS.ErrnoException) => {
        if (error.code !== 'EEXIST') throw error;
      });
      await rm(draft);
      return (await readFile(path, 'utf8')).trim();
    } catch (error) {
      throw new WeirError(`can't use ${path}: ${causeOf(error)}`);
    }
  },
};
