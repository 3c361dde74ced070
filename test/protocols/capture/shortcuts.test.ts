import { SocketAddress } from 'node:net';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { ipv4Text, ipv6Text } from '../../../protocols/capture/address-text.js';
import { MessageReader, parseMessage } from '../../../protocols/krpc.js';
import { gistOf } from '../../../protocols/krpc-gist.js';
import { sightingsOf } from '../../../services/dht-events/sightings-of.js';
import { encode, join, query, reply, u16 } from '../../support/packets.mjs';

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

it('outlines a message, whole or damaged, and gives its gist and sightings as the full parser reads it', () => {
  const hash = 'twenty bytes of hash';
  const messages = fc.constantFrom(
    query('get_peers', { info_hash: hash }),
    query('announce_peer', { info_hash: hash, port: 7 }),
    query('announce_peer', { implied_port: 1, info_hash: hash, port: 7 }),
    reply({ samples: hash }),
    query('find_node', { id: hash, target: hash.toUpperCase() }),
    reply({ id: hash, nodes: `${hash}sixsix`.repeat(2), values: ['sixsix', 7] }),
    Buffer.from('d1:ti-1e1:t0:1:v1:L1:y1:r1:y1:qe and more'),
    Buffer.from('d1:qle01:t0:1:v2:a91:v2:LT1:y1:qe'),
    ...[31, 32].map((depth) => Buffer.from(`d1:a${'l'.repeat(depth)}${'e'.repeat(depth)}1:t0:1:y1:re`)),
    encode({ t: 'aa', y: 'e', v: 'UT', e: [203, 'no'] }),
  );
  const reader = new MessageReader();
  const seenIn = (message) => sightingsOf(message, { address: '::1', port: 1 }, 0, 'key');
  const byte = fc.constantFrom(...Buffer.from('-0129:@[deilqrtvy\0'));
  fc.assert(
    fc.property(messages, fc.array(fc.tuple(fc.nat(), byte), { maxLength: 2 }), (original, edits) => {
      const datagram = Buffer.from(original);
      for (const [at, value] of edits) datagram[at % datagram.length] = value;
      const [message, outline] = [parseMessage(datagram), reader.scan(datagram)];
      if (!message) return void expect(outline).toBeUndefined();
      expect(outline).toMatchObject({ type: message.type, method: message.method ?? '', client: message.client });
      const {
        type,
        client,
        version,
        transaction,
        id,
        infohash,
        target,
        nodes = [],
        values = [],
        samples = [],
      } = message;
      expect(gistOf(datagram)).toMatchObject({
        ...{
          type,
          client,
          version,
          transaction: [...transaction],
          id: id?.toString('hex') ?? '',
          code: message.code ?? 0,
        },
        ...{ target: (infohash ?? target)?.toString('hex') ?? '', peers: values.length },
        samples: Math.floor(samples.length / 20),
        nodes: Array.from({ length: nodes.length / 26 }, (_, index) => nodes.readUInt32BE(26 * index)),
      });
      expect(outline.mayNameHashes ? seenIn(reader.naming(outline)) : []).toEqual(seenIn(message));
    }),
    { seed: 6, numRuns: 3000 },
  );
});
