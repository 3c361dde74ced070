import fc from 'fast-check';
import { expect, it } from 'vitest';
import { compactEndpoint, isContactable, parseEndpoint, readEndpoint } from '../../protocols/endpoint.js';

it.each([
  ['8.8.8.8', true, true],
  ['2a01:4f8::1', true, true],
  ...['127.0.0.1', '10.1.2.3', '172.16.0.1', '192.168.1.1', '100.64.0.1', '::1', 'fd00::1'].map((a) => [
    a,
    false,
    true,
  ]),
  ...['0.0.0.0', '0.1.2.3', '169.254.169.254', '224.0.0.1', '255.255.255.255', '240.0.0.1', '192.0.2.1', '198.18.0.1']
    .concat(
      '::',
      'fe80::1',
      'ff02::1',
      '::ffff:7f00:1',
      '::7f00:1',
      '64:ff9b::a00:1',
      '2001:db8::1',
      'example.org',
      '1',
    )
    .map((address) => [address, false, false]),
])('%s may be contacted: %s, and with allow_private: %s', (address, byDefault, ifAllowed) => {
  expect([false, true].map((allow) => isContactable({ address, port: 6881 }, allow))).toEqual([byDefault, ifAllowed]);
});

it('never contacts ports 0 and 1', () => {
  expect([0, 1, 2].map((port) => isContactable({ address: '8.8.8.8', port }, true))).toEqual([false, false, true]);
});

it('reads host:port as people type it', () => {
  expect(parseEndpoint(' Router.Example.ORG:6881 ')).toEqual({ address: 'router.example.org', port: 6881 });
  expect(parseEndpoint('[2001:DB8::1]:9')).toEqual({ address: '2001:db8::1', port: 9 });
  for (const bad of ['host', 'host:0', 'host:65536', '::1:6881', 'udp://host:1', '']) {
    expect(parseEndpoint(bad)).toBeUndefined();
  }
});

it('writes the compact form that it reads, in both families', () => {
  const forms = fc.constantFrom([4, 6], [6, 18]).chain(([family, size]) => {
    return fc.tuple(fc.constant(family), fc.uint8Array({ minLength: size, maxLength: size }));
  });
  const property = fc.property(forms, ([family, bytes]) => {
    expect(compactEndpoint(readEndpoint(Buffer.from(bytes), 0, family))).toEqual(Buffer.from(bytes));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
