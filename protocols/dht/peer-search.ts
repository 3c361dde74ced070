import { setMaxListeners } from 'node:events';
import { sleep } from '../../base/clock.js';
import { formatEndpoint, type Endpoint } from '../endpoint.js';
import { peersIn, readCompact } from './contact.js';
import type { Dht } from './dht.js';
import { isRouted } from './flow-table.js';
import { randomIdNear } from './node-id.js';
import type { Answered, Outcome } from './rpc.js';

/** After new peers, a search sends nothing for this long. If they have the metadata, the rest of it is saved. */
const PATIENCE_MS = 1000;
const MAX_PEERS = 500;
/** A made-up hash starts like a real one, so that the node can't tell it by its distance. */
const MADE_UP_HASH_BITS = 24;

export interface PeerQuery {
  signal: AbortSignal;
  /** A node that is likely to know, such as the sender of a sample. */
  from?: Endpoint | undefined;
  /** Whether a walk through the DHT is worth its dozens of flows. It is asked before each step. Default: always. */
  mayWalk?: (() => boolean) | undefined;
}

/** Gives each contactable peer of a torrent once, as it is found. Leaving the loop ends the search. */
export async function* findPeers(dht: Dht, infohash: Buffer, query: PeerQuery): AsyncGenerator<Endpoint> {
  const { signal } = query;
  if (signal.aborted) return;
  const search = new AbortController();
  // Node's `events.on` would do, but takes 32 kB for each of thousands of searches.
  const peers: Endpoint[] = [];
  let wake = (): void => undefined;
  const end = (): void => {
    // Not left to `finally`: a caller that aborts may never resume the generator.
    signal.removeEventListener('abort', end);
    // Any reason will do: the default one builds a stack trace.
    search.abort(true);
    wake();
  };
  setMaxListeners(0, search.signal);
  signal.addEventListener('abort', end);
  const searching = searchFor(dht, infohash, query, search, (peer) => {
    peers.push(peer);
    wake();
  });
  searching.then(end, end);
  try {
    while (!signal.aborted) {
      const peer = peers.shift();
      if (peer) yield peer;
      else if (search.signal.aborted) return await searching;
      else await new Promise<void>((resolve) => (wake = resolve));
    }
  } finally {
    end();
  }
}

async function searchFor(
  dht: Dht,
  target: Buffer,
  { from, mayWalk = () => true }: PeerQuery,
  search: AbortController,
  found: (peer: Endpoint) => void,
): Promise<void> {
  const { clock } = dht;
  const { signal } = search;
  const question = { method: 'get_peers', target } as const;
  const given = new Set<string>();
  let quietUntil = 0;
  const give = (peer: Endpoint | undefined): void => {
    if (!peer || given.size === MAX_PEERS || given.has(formatEndpoint(peer)) || !dht.mayContact(peer)) return;
    given.add(formatEndpoint(peer));
    quietUntil = clock.now() + PATIENCE_MS;
    found(peer);
  };
  const ready = async (): Promise<void> => {
    if (quietUntil > clock.now()) await sleep(clock, Math.min(quietUntil - clock.now(), PATIENCE_MS), signal);
  };
  const onAnswered = ({ reply }: Answered): void => peersIn(reply).forEach(give);

  for (const family of dht.nodes.families) {
    for (const compact of dht.peers.peers(target, family, clock.now()))
      give(readCompact(Buffer.from(compact, 'latin1')));
  }
  await ready();
  const first = from && (await askWarily(dht, from, target, signal));
  if (first) onAnswered(first);
  const step = async (): Promise<void> => {
    await ready();
    if (!mayWalk() || dht.closed.aborted) search.abort(true);
  };
  if (!mayWalk()) return;
  await dht.navigator.walkAll({ question, purpose: 'lookup', signal, seeds: first?.contacts, ready: step, onAnswered });
}

/** Some nodes name peers for any hash. One packet on a flow that is open anyway saves a dial to each of those. */
async function askWarily(dht: Dht, node: Endpoint, target: Buffer, signal: AbortSignal): Promise<Answered | undefined> {
  const { rpc } = dht;
  const ask = (hash: Buffer, until: AbortSignal): Promise<Outcome> =>
    rpc.ask(node, { method: 'get_peers', target: hash }, { purpose: 'direct', signal: until });
  const knowsMadeUpHash = async (): Promise<boolean> => {
    const outcome = await ask(randomIdNear(target, MADE_UP_HASH_BITS), dht.closed);
    return typeof outcome !== 'string' && outcome.reply.values.length > 0;
  };
  // On a private network dials cost no flows.
  const tested = isRouted(node) ? rpc.liars.test(node, knowsMadeUpHash) : undefined;
  const outcome = await ask(target, signal);
  if (typeof outcome === 'string') return undefined;
  if (outcome.reply.values.length > 0) await tested;
  return rpc.liars.has(node) ? undefined : outcome;
}
