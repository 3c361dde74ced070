import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { UsageError } from '../base/errors.js';
import { secret, type Secret } from '../base/secret.js';
import type { RunContext, Service } from '../engine/run.js';
import { loadPeerKey, SHORTEST_KEY } from '../store/peer-key-file.js';
import { peerOf } from './dht-events/peer-hash.js';

export const peerKeyOption = secret(z.string().min(SHORTEST_KEY))
  .optional()
  .describe(
    'Secret for hashing addresses, shared by crawlers that feed one store. Default: $WEIR_PEER_KEY, or one kept in the data folder',
  );

/** What a run's sinks may know of its key, once a source has one. */
export const keyInUse: Service<{ fingerprint?: string; isOwn?: boolean }> = { open: () => ({}) };

/** The secret for hashing peers' addresses: the option, $WEIR_PEER_KEY, or else the data folder's own. */
export async function peerKeyOf(option: Secret | undefined, run: RunContext): Promise<string> {
  const key = option?.reveal() ?? (await run.use(defaultKey));
  const isOwn = !option && !process.env.WEIR_PEER_KEY;
  Object.assign(await run.use(keyInUse), { fingerprint: peerOf('', key).slice(0, 8), isOwn });
  return key;
}

const defaultKey: Service<string> = {
  open({ settings, log }) {
    const given = process.env.WEIR_PEER_KEY;
    if (given && given.length < SHORTEST_KEY)
      throw new UsageError(`WEIR_PEER_KEY needs ${SHORTEST_KEY} or more characters`);
    return given || (settings.dry ? randomBytes(16).toString('hex') : loadPeerKey(settings.data, log));
  },
};
