import { hash } from 'node:crypto';
import { SocketAddress } from 'node:net';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { peerOf, subnetOf } from '../../../services/dht-events/peer-hash.js';

const keyed = (key, text) => hash('sha256', key + text).slice(0, 16);
const groups = fc.array(fc.constantFrom('0', '0', '0', '1', 'ab0'), { minLength: 8, maxLength: 8 });
const ipv4 = fc.ipV4().map((address) => [address, address.replace(/\d+$/, '0/24')]);
const ipv6 = groups
  .map((all) => [
    new SocketAddress({ address: all.join(':'), family: 'ipv6' }).address,
    `${all.slice(0, 4).join(':')}::/64`,
  ])
  .filter(([address]) => !address.includes('.'));

it('hashes an address and its subnet with the key', () => {
  const property = fc.property(fc.constantFrom('one', 'two'), fc.oneof(ipv4, ipv6), (key, [address, subnet]) => {
    expect([peerOf(address, key), subnetOf(address, key)]).toEqual([keyed(key, address), keyed(key, subnet)]);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
