import { expect, it } from 'vitest';
import { Liars } from '../../../protocols/dht/liars.js';
import { idOf } from '../../support/krpc.js';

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
