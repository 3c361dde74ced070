import { hash } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { FormatError } from '../../../protocols/format-error.js';
import { readExtensionHandshake, readMetadataMessage } from '../../../protocols/peer/metadata-messages.js';
import { MetadataAssembler } from '../../../protocols/peer/metadata.js';
import { Rc4 } from '../../../protocols/peer/rc4.js';
import { encodeUtpPacket, readUtpPacket } from '../../../protocols/peer/utp-packet.js';
import { encodeHandshake, WireReader } from '../../../protocols/peer/wire.js';
import { hashOf } from '../../support/events.js';

const bytes = (options) => fc.uint8Array(options).map((array) => Buffer.from(array));
const handshake = encodeHandshake(hashOf(1), Buffer.alloc(20));
const framed = (body) => Buffer.concat([Buffer.from(Uint32Array.of(body.length).buffer).reverse(), body]);

function read(stream, cuts = []) {
  const heard = [];
  const reader = new WireReader({
    handshake: (fields) => heard.push(fields),
    extended: (id, payload) => heard.push(Buffer.concat([Buffer.of(20, id), payload])),
  });
  const edges = [0, ...cuts.map((cut) => cut % stream.length).sort((a, b) => a - b), stream.length];
  for (let n = 1; n < edges.length; n++) reader.push(stream.subarray(edges[n - 1], edges[n]));
  return heard;
}

function throwsOnlyFormatErrors(action) {
  try {
    action();
  } catch (error) {
    return error instanceof FormatError;
  }
  return true;
}

describe('the wire reader', () => {
  it('gives the same messages wherever the stream is cut', () => {
    const extended = bytes({ maxLength: 300 }).map((rest) => Buffer.concat([Buffer.of(20), rest]));
    const property = fc.property(fc.array(fc.oneof(extended, bytes())), fc.array(fc.nat()), (bodies, cuts) => {
      expect(read(Buffer.concat([handshake, ...bodies.map(framed)]), cuts)).toEqual([
        { infohash: hashOf(1), extensions: true },
        ...bodies.filter((body) => body[0] === 20 && body.length > 1),
      ]);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it('skips an extended message too long to be metadata', () => {
    const stream = Buffer.concat([handshake, framed(Buffer.alloc(100_000, 20)), framed(Buffer.of(20, 3, 7))]);
    expect(read(stream, [5000]).slice(1)).toEqual([Buffer.of(20, 3, 7)]);
  });

  it('refuses another protocol from its first byte, and an absurd length', () => {
    expect(() => read(Buffer.from('G'))).toThrow('not a BitTorrent handshake');
    expect(() => read(Buffer.concat([handshake, Buffer.alloc(4, 255)]))).toThrow('a message of 4294967295 bytes');
  });

  it('meets any bytes with messages or a FormatError', () => {
    const bencodeLike = fc.array(
      fc.constantFrom(...'d l e i 1 - : 1:m 11:ut_metadata 8:msg_type 5:piece i1e'.split(' ')),
    );
    const property = fc.property(bytes(), bencodeLike, (junk, words) =>
      [
        () => read(Buffer.concat([handshake, junk])),
        () => readExtensionHandshake(Buffer.from(`d${words.join('')}`)),
        () => readMetadataMessage(Buffer.from(`d${words.join('')}`)),
      ].every(throwsOnlyFormatErrors),
    );
    expect(fc.check(property, { seed: 2, numRuns: 1000 }).failed).toBe(false);
  });
});

describe('the assembler', () => {
  const info = Buffer.alloc(40_000, 'abc');
  const piece = (n) => info.subarray(n * 16384, (n + 1) * 16384);

  it('takes pieces in any order, and verifies by either hash', () => {
    const assembler = new MetadataAssembler(info.length);
    expect([2, 0, 0].map((n) => assembler.add(n, piece(n)))).toEqual([true, true, false]);
    expect(assembler.verified(hash('sha1', info))).toBeUndefined();
    assembler.add(1, piece(1));
    expect(assembler.verified(hash('sha1', info))?.equals(info)).toBe(true);
    expect(assembler.verified(hash('sha256', info).slice(0, 40))?.equals(info)).toBe(true);
    expect(assembler.verified(hashOf(1))).toBeUndefined();
  });

  it.each([
    [3, piece(0)],
    [-1, piece(0)],
    [2, piece(0)],
    [0, piece(2)],
  ])('refuses a piece %i that does not fit', (n, data) => {
    expect(() => new MetadataAssembler(info.length).add(n, data)).toThrow(FormatError);
  });
});

it('RC4 gives the published test vector', () => {
  expect(new Rc4(Buffer.from('Key')).apply(Buffer.from('Plaintext')).toString('hex')).toBe('bbf316e8d940af0ad3');
});

it('uTP packets survive encoding, and damaged ones never throw', () => {
  const [short, long] = [fc.nat(0xffff), fc.nat(0xffffffff)];
  const packets = fc.record({
    ...{ type: fc.nat(4), connection: short, sentAt: long, delay: long, window: long },
    ...{ sequence: short, acknowledged: short, payload: bytes() },
  });
  const mask = fc.option(bytes({ minLength: 4, maxLength: 4 }), { nil: undefined });
  const property = fc.property(packets, mask, fc.nat(40), fc.nat(255), (packet, selectiveAck, at, byte) => {
    const encoded = encodeUtpPacket(packet, selectiveAck);
    expect(readUtpPacket(encoded)).toEqual(packet);
    encoded[1] = encoded[at] = byte;
    expect(() => [readUtpPacket(encoded), readUtpPacket(encoded.subarray(0, at))]).not.toThrow();
  });
  fc.assert(property, { seed: 3, numRuns: 500 });
});
