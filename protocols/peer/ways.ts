import type { ExchangeResult } from './exchange.js';
import type { Transport } from './transport-odds.js';

export interface Way {
  /** `return` is uTP along the path that an announcer has just opened to us. */
  transport: Transport | 'return';
  encrypted: boolean;
}

function startingWith(first: Way['transport']): readonly Way[] {
  const transports = new Set([first, 'tcp', 'utp'] as const);
  return [...transports].flatMap((transport) => [false, true].map((encrypted) => ({ transport, encrypted })));
}

/** The ways to talk to a peer in the order to try them, by the first transport. Most peers take plain text. */
export const WAYS = { tcp: startingWith('tcp'), utp: startingWith('utp'), return: startingWith('return') };

/** Those of `untried` that may still work, after `failed` ended as it did. */
export function waysLeft(untried: readonly Way[], failed: Way, { outcome, reached }: ExchangeResult): readonly Way[] {
  // The peer understood us, so the way was not the problem.
  if (reached === 'key' || reached === 'handshake') return [];
  if (outcome === 'unreachable' || outcome === 'out of sockets') return [];
  // Its uTP works, and would say the same from another port of ours.
  if (failed.transport === 'return' && reached !== 'nothing')
    untried = untried.filter((way) => way.transport !== 'utp');
  // A peer that wants encryption, or takes only uTP, accepts the connection and drops it, maybe before we see it open.
  if (outcome === 'hung up') return untried;
  if (reached === 'nothing') return untried.filter(({ transport }) => transport !== failed.transport);
  // Silence after a plain handshake may be a wait for the rest of a key. Otherwise this is no peer.
  return outcome === 'timed out' && !failed.encrypted ? untried : [];
}
