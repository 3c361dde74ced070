import { describe, expect, it } from 'vitest';
import { fingerprintOf, spreadIds } from '../../../protocols/dht/node-id.js';
import { PublicAddress } from '../../../protocols/dht/public-address.js';
import { isSecureId, secureIds } from '../../../protocols/dht/secure-id.js';
import { Tokens } from '../../../protocols/dht/tokens.js';
import { compact } from '../../support/krpc.js';

it('spreads IDs evenly', () => {
  expect(spreadIds(8).map((id) => id[0] >> 5)).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
});

describe('BEP 42', () => {
  it.each([
    ['124.31.75.21', '5fbfbff10c5d6a4ec8a88e4c6ab4c28b95eee401'],
    ['21.75.31.124', '5a3ce9c14e7a08645677bbd1cfe7d8f956d53256'],
    ['65.23.51.170', 'a5d43220bc8f112a3d426c84764f8c2a1150e616'],
    ['84.124.73.14', '1b0321dd1bb1fe518101ceef99462b947a01ff41'],
    ['43.213.53.83', 'e56f6cbf5b7c4be0237986d5243b87aa6d51305a'],
  ])("accepts the BEP's ID for %s, and for no other address", (address, hex) => {
    expect([address, '9.9.9.9'].map((a) => isSecureId(Buffer.from(hex, 'hex'), a))).toEqual([true, false]);
  });

  it.each([
    [1, '84.124.73.14', 1],
    [8, '84.124.73.14', 8],
    [64, '2a01:4f8:1:2::3', 8],
  ])('of %i IDs at %s, makes %i valid and moves none twice', (count, address, valid) => {
    const ids = spreadIds(count);
    const secured = secureIds(ids, address);
    const prefixes = secured.filter((id) => isSecureId(id, address)).map((id) => id.readUInt32BE() >>> 11);
    expect(new Set(prefixes).size).toBe(valid);
    expect(secured.filter((id, index) => id !== ids[index])).toHaveLength(valid);
    expect(secured.map(fingerprintOf)).toEqual(ids.map(fingerprintOf));
    expect(secureIds(secured, address)).toEqual(secured);
  });

  it('believes a public address that several networks agree on, and follows a change', () => {
    const learner = new PublicAddress();
    const votes = (voters, address) =>
      voters.flatMap((voter) => learner.vote({ address: voter, port: 1 }, compact({ address, port: 1 })) ?? []);
    const many = (pattern) => Array.from({ length: 40 }, (_, n) => pattern.replace('n', n));
    expect(votes(many('11.0.0.n'), '6.6.6.6')).toEqual([]);
    expect(votes(many('11.1.n.1'), '192.168.0.2')).toEqual([]);
    expect(votes(many('11.2.n.1'), '84.124.73.14')).toEqual(['84.124.73.14']);
    expect(votes(many('11.3.n.1').slice(0, 10), '6.6.6.6')).toEqual([]);
    expect(votes(many('11.4.n.1'), '21.75.31.124')).toEqual(['21.75.31.124']);
  });
});

describe('tokens', () => {
  it('hold for one address, for 5 to 10 minutes', () => {
    const tokens = new Tokens();
    const token = tokens.issue('11.0.0.1', 299_999);
    expect([299_999, 599_999, 600_000].map((now) => tokens.accepts(token, '11.0.0.1', now))).toEqual([
      true,
      true,
      false,
    ]);
    expect(tokens.accepts(token, '11.0.0.2', 299_999)).toBe(false);
    expect(new Tokens().accepts(token, '11.0.0.1', 299_999)).toBe(false);
  });
});
