import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { UsageError } from '../base/errors.js';
import { secret } from '../base/secret.js';
import type { Service } from '../engine/run.js';
import { loadPeerKey, SHORTEST_KEY } from '../store/peer-key-file.js';

export const peerKeyOption = secret(z.string().min(SHORTEST_KEY))
  .optional()
  .describe(
    'Secret for hashing addresses, shared by crawlers that feed one store. Default: $WEIR_PEER_KEY, or one kept in the data folder',
  );

/** The secret for hashing peers' addresses: $WEIR_PEER_KEY, or else the data folder's own. */
export const peerKey: Service<string> = {
  open({ settings, log }) {
    const given = process.env.WEIR_PEER_KEY;
    if (given && given.length < SHORTEST_KEY)
      throw new UsageError(`WEIR_PEER_KEY needs ${SHORTEST_KEY} or more characters`);
    return given || (settings.dry ? randomBytes(16).toString('hex') : loadPeerKey(settings.data, log));
  },
};
