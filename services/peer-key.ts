import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import type { Service } from '../engine/run.js';
import { loadPeerKey, SHORTEST_KEY } from '../store/peer-key-file.js';

export const peerKeyOption = z
  .string()
  .min(SHORTEST_KEY)
  .meta({ writeOnly: true })
  .optional()
  .describe(
    'Secret for hashing addresses, shared by crawlers that feed one store. Default: one kept in the data folder',
  );

/** The data folder's own secret for hashing peers' addresses. */
export const peerKey: Service<string> = {
  open: ({ settings, log }) => (settings.dry ? randomBytes(16).toString('hex') : loadPeerKey(settings.data, log)),
};
