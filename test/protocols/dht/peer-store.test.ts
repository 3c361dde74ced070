import { expect, it } from 'vitest';
import { PEER_LIFE_MS, PeerStore, SAMPLE_INTERVAL_MS } from '../../../protocols/dht/peer-store.js';
import { compact, idOf, text } from '../../support/krpc.js';

const peer = (port) => ({ address: '11.0.0.1', port });

it('gives the newest 100 peers of the family asked for, each once, until they expire', () => {
  const store = new PeerStore();
  store.add(idOf(1), { address: '2a01::1', port: 9 }, 0);
  expect([4, 6].map((family) => store.peers(idOf(1), family, 0).length)).toEqual([0, 1]);
  for (let port = 1; port <= 150; port++) store.add(idOf(1), peer(port), 0);
  store.add(idOf(1), peer(120), 1);
  expect(new Set(store.peers(idOf(1), 4, 1)).size).toBe(100);
  expect(store.peers(idOf(1), 4, PEER_LIFE_MS)).toEqual([text(compact(peer(120)))]);
});

it('holds a bounded number of peers, and forgets the oldest torrent first', () => {
  const store = new PeerStore();
  for (let n = 0; n < 100_010; n++) store.add(idOf(n), peer(9), 0);
  expect([store.size, store.peers(idOf(9), 4, 0).length, store.peers(idOf(10), 4, 0).length]).toEqual([100_000, 0, 1]);
});

it('keeps a sample for its interval, and samples only what it holds', () => {
  const store = new PeerStore();
  for (let n = 0; n < 500; n++) store.add(idOf(n), peer(9), 0);
  const first = store.sample(0);
  expect(new Set(first).size).toBe(20);
  expect(store.sample(SAMPLE_INTERVAL_MS - 1)).toEqual(first);
  expect(store.sample(SAMPLE_INTERVAL_MS)).not.toEqual(first);
  store.add(idOf('late'), peer(9), SAMPLE_INTERVAL_MS);
  expect([store.sample(PEER_LIFE_MS), store.size]).toEqual([[text(idOf('late'))], 1]);
});
