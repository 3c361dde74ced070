import { EventEmitter, on, setMaxListeners } from 'node:events';
import { sleep } from '../../base/clock.js';
import { formatEndpoint, type Endpoint } from '../endpoint.js';
import { peersIn, readCompact } from './contact.js';
import type { Dht } from './dht.js';
import type { Answered } from './rpc.js';

/** After new peers, a search sends nothing for this long. If they have the metadata, the rest of it is saved. */
const PATIENCE_MS = 1000;
const MAX_PEERS = 500;

export interface PeerSearch {
  signal: AbortSignal;
  /** A node that is likely to know, such as the sender of a sample. */
  from?: Endpoint | undefined;
}

/** Gives each contactable peer of a torrent once, as it is found. Leaving the loop ends the search. */
export async function* findPeers(dht: Dht, infohash: Buffer, { signal, from }: PeerSearch): AsyncGenerator<Endpoint> {
  if (signal.aborted) return;
  const search = new AbortController();
  const results = new EventEmitter();
  const peers = on(results, 'peer', { close: ['end'] }) as AsyncIterable<[Endpoint]>;
  const end = (): void => {
    // Not left to `finally`: a caller that aborts may never resume the generator.
    for (const cause of [signal, dht.closed]) cause.removeEventListener('abort', end);
    // Any reason will do: the default one builds a stack trace.
    search.abort(true);
    results.emit('end');
  };
  setMaxListeners(0, search.signal);
  for (const cause of [signal, dht.closed]) cause.addEventListener('abort', end);
  const found = (peer: Endpoint): boolean => results.emit('peer', peer);
  searchFor(dht, infohash, { signal: search.signal, from }, found).then(end, (error) => results.emit('error', error));
  try {
    for await (const [peer] of peers) {
      if (signal.aborted) return;
      yield peer;
    }
  } finally {
    end();
  }
}

async function searchFor(
  dht: Dht,
  target: Buffer,
  { signal, from }: PeerSearch,
  found: (peer: Endpoint) => void,
): Promise<void> {
  const { clock } = dht;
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
  const first = from ? await dht.rpc.ask(from, question, 'direct', signal) : 'unsent';
  if (typeof first !== 'string') onAnswered(first);
  const seeds = typeof first === 'string' ? [] : first.contacts;
  await dht.navigator.walkAll({ question, lane: 'lookup', signal, seeds, ready, onAnswered });
}
