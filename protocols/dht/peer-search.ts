import { setMaxListeners } from 'node:events';
import { sleep } from '../../base/clock.js';
import { formatEndpoint, type Endpoint } from '../endpoint.js';
import { peersIn, readCompact, type Contact } from './contact.js';
import type { Dht } from './dht.js';
import type { Answered } from './rpc.js';

/** After new peers, a search sends nothing for this long. If they have the metadata, the rest of it is saved. */
const PATIENCE_MS = 1000;
const MAX_PEERS = 500;

export interface PeerQuery {
  signal: AbortSignal;
  /** A node that is likely to know, such as the sender of a sample. */
  from?: Endpoint | undefined;
  /** Whether a walk through the DHT is worth its dozens of flows. It is asked before each step. Default: always. */
  mayWalk?: (() => boolean) | undefined;
}

/**
 * Gives each contactable peer of a torrent once, cheapest first: those announced to us, those that `from` knows, and
 * those that a walk finds. Each step is taken only if more peers are asked for. Leaving the loop ends the search.
 */
export async function* findPeers(dht: Dht, infohash: Buffer, query: PeerQuery): AsyncGenerator<Endpoint> {
  const { signal, from, mayWalk = () => true } = query;
  const given = new Set<string>();
  const isNew = (peer: Endpoint): boolean => {
    const key = formatEndpoint(peer);
    if (signal.aborted || given.size === MAX_PEERS || given.has(key) || !dht.mayContact(peer)) return false;
    given.add(key);
    return true;
  };
  for (const peer of announcedTo(dht, infohash)) if (isNew(peer)) yield peer;
  // Thousands of searches pause here, so they keep no more of the reply than they need.
  const { peers, seeds } = await askDirectly(dht, from, infohash, signal).then((first) => ({
    peers: first ? peersIn(first.reply) : [],
    seeds: first && mayWalk() ? first.contacts : [],
  }));
  for (const peer of peers) if (isNew(peer)) yield peer;
  if (!signal.aborted && mayWalk()) yield* walkForPeers(dht, infohash, { signal, seeds, mayWalk, isNew });
}

function announcedTo({ nodes, peers, clock }: Dht, infohash: Buffer): Endpoint[] {
  return nodes.families
    .flatMap((family) => peers.peers(infohash, family, clock.now()))
    .flatMap((compact) => readCompact(Buffer.from(compact, 'latin1')) ?? []);
}

interface PeerWalk {
  signal: AbortSignal;
  seeds: readonly Contact[];
  mayWalk(): boolean;
  isNew(peer: Endpoint): boolean;
}

async function* walkForPeers(dht: Dht, target: Buffer, walk: PeerWalk): AsyncGenerator<Endpoint> {
  const { clock } = dht;
  const ending = new AbortController();
  const { signal } = ending;
  const found: Endpoint[] = [];
  let quietUntil = 0;
  let wake = (): void => undefined;
  const end = (): void => {
    // Not left to `finally`: a caller that aborts may never resume the generator.
    walk.signal.removeEventListener('abort', end);
    // Any reason will do: the default one builds a stack trace.
    ending.abort(true);
    wake();
  };
  const ready = async (): Promise<void> => {
    if (quietUntil > clock.now()) await sleep(clock, Math.min(quietUntil - clock.now(), PATIENCE_MS), signal);
    if (!walk.mayWalk() || dht.closed.aborted) end();
  };
  const onAnswered = ({ reply }: Answered): void => {
    const peers = peersIn(reply).filter((peer) => walk.isNew(peer));
    if (peers.length > 0) quietUntil = clock.now() + PATIENCE_MS;
    found.push(...peers);
    wake();
  };
  setMaxListeners(0, signal);
  walk.signal.addEventListener('abort', end);
  const question = { method: 'get_peers', target } as const;
  const walking = dht.navigator.walkAll({ question, purpose: 'lookup', signal, seeds: walk.seeds, ready, onAnswered });
  walking.then(end, end);
  try {
    while (!walk.signal.aborted) {
      const peer = found.shift();
      if (peer) yield peer;
      else if (signal.aborted) return await walking;
      else await new Promise<void>((resolve) => (wake = resolve));
    }
  } finally {
    end();
  }
}

async function askDirectly(
  dht: Dht,
  node: Endpoint | undefined,
  target: Buffer,
  signal: AbortSignal,
): Promise<Answered | undefined> {
  const outcome = node && (await dht.rpc.ask(node, { method: 'get_peers', target }, { purpose: 'direct', signal }));
  return typeof outcome === 'string' ? undefined : outcome;
}
