import type { ExchangeResult } from './exchange.js';

export interface Way {
  transport: 'tcp' | 'utp';
  encrypted: boolean;
}

/** The ways to talk to a peer, in the order to try them. Most peers take the first, which also costs the least CPU. */
export const WAYS: readonly Way[] = [
  { transport: 'tcp', encrypted: false },
  { transport: 'tcp', encrypted: true },
  { transport: 'utp', encrypted: false },
  { transport: 'utp', encrypted: true },
];

/** Those of `untried` that may still work, after `failed` ended as it did. */
export function waysLeft(untried: readonly Way[], failed: Way, { outcome, reached }: ExchangeResult): readonly Way[] {
  // The peer understood us, so the way was not the problem.
  if (reached === 'key' || reached === 'handshake') return [];
  if (outcome === 'unreachable' || outcome === 'out of sockets') return [];
  // A peer that wants encryption, or takes only uTP, accepts the connection and drops it, maybe before we see it open.
  if (outcome === 'hung up') return untried;
  if (reached === 'nothing') return untried.filter(({ transport }) => transport !== failed.transport);
  // Silence after a plain handshake may be a wait for the rest of a key. Otherwise this is no peer.
  return outcome === 'timed out' && !failed.encrypted ? untried : [];
}
