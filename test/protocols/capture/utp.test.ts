import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { dissect, play, SAMPLE } from '../../support/captures.js';
import { cut, join, metadata, pcap, seedBytes, timed, u16, udp } from '../../support/packets.mjs';

const seed = { address: '198.51.100.7', port: 6881 };
const client = { address: '203.0.113.9', port: 50000 };
const [small, large] = [metadata('small'), metadata('three pieces', 800)];
const [DATA, FIN] = [0x01, 0x11];

/** One direction of a connection. Every other packet has a selective acknowledgement before its data. */
function flow(from, to, bytes, { id = 7, first = 1, size = 1200 } = {}) {
  const packet = (type, index, payload) =>
    udp(
      from,
      to,
      join(
        [type, index % 2],
        u16(id),
        Buffer.alloc(12),
        u16(first + index),
        u16(0),
        index % 2 ? [0, 4, 1, 0, 0, 0] : [],
        payload,
      ),
    );
  const parts = cut(bytes, size);
  return [...parts.map((part, index) => packet(DATA, index, part.bytes)), packet(FIN, parts.length, [])];
}

function read(packets, options) {
  const { infos, tally } = dissect(pcap(timed(packets), options));
  return {
    names: infos.map((info) => [small, large].find((torrent) => torrent.info.equals(info)).name),
    ...tally.utpStreams,
  };
}

describe('metadata in uTP streams', () => {
  it('is read from the real clients in the sample', async () => {
    const { torrents, log } = await play([SAMPLE]);
    expect(log).toMatch('6 uTP streams: 6 read, 0 unreadable');
    // Over TCP they sent 25.
    expect(torrents).toHaveLength(28);
  });

  it('survives reordering, repeats, and numbers that wrap', () => {
    const flows = fc
      .tuple(fc.integer({ min: 500, max: 1400 }), fc.integer({ min: 65500, max: 65540 }))
      .chain(([size, first]) => {
        const [handshake, ...rest] = flow(seed, client, seedBytes(large), { size, first });
        const all = [...rest, handshake, ...rest.filter((_, index) => index % 3 === 0)];
        return fc.shuffledSubarray(all, { minLength: all.length }).map((shuffled) => [rest[0], handshake, ...shuffled]);
      });
    fc.assert(
      fc.property(
        flows,
        (packets) => void expect(read(packets)).toEqual({ names: ['three pieces'], read: 1, broken: 0, foreign: 0 }),
      ),
      { seed: 8, numRuns: 40 },
    );
  });

  it('keeps apart two connections between the same ports, and pairs the directions of each', () => {
    const handshake = seedBytes(small).subarray(0, 68);
    const [one, other] = [
      flow(seed, client, seedBytes(small), { size: 50, id: 65535 }),
      flow(seed, client, seedBytes(large)),
    ];
    const mixed = other.flatMap((packet, index) => [packet, ...one.slice(index, index + 1)]);
    const packets = [
      ...flow(client, seed, handshake, { id: 0 }),
      ...mixed,
      ...flow(client, seed, handshake, { id: 6 }),
    ];
    expect(read(packets)).toEqual({ names: ['small', 'three pieces'], read: 2, broken: 0, foreign: 0 });
  });

  it('counts the streams that it could not read', () => {
    const whole = flow(seed, client, seedBytes(large));
    for (const damaged of [whole.toSpliced(5, 1), whole.toSpliced(-2, 1)])
      expect(read(damaged)).toMatchObject({ names: [], broken: 1 });
    expect(read(whole, { snap: 200 })).toMatchObject({ names: [], broken: 1 });
    expect(read(whole.slice(1))).toMatchObject({ names: [], foreign: 1 });
  });
});
