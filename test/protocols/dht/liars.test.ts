import { expect, it, vi } from 'vitest';
import { Liars } from '../../../protocols/dht/liars.js';
import { findPeers } from '../../../protocols/dht/peer-search.js';
import { compact, idOf } from '../../support/krpc.js';

const node = { address: '12.0.0.1', port: 6881 };
const peer = { address: '12.0.1.1', port: 6881 };

it.each([
  [2, false],
  [3, true],
])('judges a node that names %i nodes right next to a random target', (count, lies) => {
  const [liars, target] = [new Liars(), idOf('target')];
  const idFor = (n) => (n < count ? Buffer.concat([target.subarray(0, 4), idOf(n).subarray(4)]) : idOf(n));
  const contacts = Array.from({ length: 8 }, (_, n) => ({ ...peer, id: idFor(n) }));
  liars.judgeContacts(node, target, contacts);
  expect(liars.has(node)).toBe(lies);
});

it.each([
  ['only for the hashes that it has', false, [peer, peer]],
  ['for any hash', true, []],
])('tests a node once that names peers %s', async (_, lies, expected) => {
  const hashes = [idOf('first'), idOf('second')];
  const ask = vi.fn(async (_, { target }) => {
    const knows = lies || hashes.includes(target);
    return { reply: { values: knows ? [compact(peer)] : [] }, contacts: [] };
  });
  const dht = { rpc: { ask, liars: new Liars() }, nodes: { families: [] }, mayContact: () => true };
  const query = { signal: new AbortController().signal, from: node, mayWalk: () => false };
  const found = [];
  for (const hash of hashes) for await (const each of findPeers(dht, hash, query)) found.push(each);
  expect([found, ask.mock.calls.length]).toEqual([expected, 3]);
});
