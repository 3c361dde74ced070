import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { secret } from '../base/secret.js';
import type { Service } from '../engine/run.js';
import { loadPeerKey, SHORTEST_KEY } from '../store/peer-key-file.js';

export const peerKeyOption = secret(z.string().min(SHORTEST_KEY))
  .optional()
  .describe(
    'Secret for hashing addresses, shared by crawlers that feed one store. Default: one kept in the data folder',
  );

/** The data folder's own secret for hashing peers' addresses. */
export const peerKey: Service<string> = {
  open: ({ settings, log }) => (settings.dry ? randomBytes(16).toString('hex') : loadPeerKey(settings.data, log)),
};
