import { SocketAddress } from 'node:net';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { ipv4Text, ipv6Text } from '../../../protocols/capture/address-text.js';
import { join, u16 } from '../../support/packets.mjs';

it('prints an IPv4 address with each possible byte in each place', () => {
  for (let byte = 0; byte < 256; byte++) {
    const bytes = [byte, 255 - byte, (byte + 100) % 256, byte];
    expect(ipv4Text(Buffer.from([9, ...bytes]), 1)).toBe(bytes.join('.'));
  }
});

it('prints an IPv6 address as a socket does', () => {
  const groups = fc.array(fc.constantFrom(0, 0, 0, 0, 1, 0xab0, 0xffff), { minLength: 8, maxLength: 8 });
  fc.assert(
    fc.property(groups, (values) => {
      const { address } = new SocketAddress({
        address: values.map((value) => value.toString(16)).join(':'),
        family: 'ipv6',
      });
      expect(ipv6Text(join(...values.map(u16)), 0)).toBe(address);
    }),
    { seed: 5, numRuns: 2000 },
  );
});
