import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { dissect } from '../../support/captures.js';
import { ACK, cut, join, metadata, pcap, seedBytes, SYN, tcp, tcpFlow, timed, u32 } from '../../support/packets.mjs';

const seed = { address: '198.51.100.7', port: 6881 };
const otherSeed = { address: '198.51.100.8', port: 6881 };
const client = { address: '203.0.113.9', port: 50000 };
const [small, large] = [metadata('small'), metadata('three pieces', 800)];

function read(packets, options) {
  const { infos, tally } = dissect(pcap(timed(packets), options));
  return { names: infos.map((info) => [small, large].find((torrent) => torrent.info.equals(info)).name), ...tally };
}

describe('metadata in TCP streams', () => {
  it('survives reordering, retransmission in other sizes, and sequence numbers that wrap', () => {
    const bytes = seedBytes(large);
    const flows = fc
      .tuple(
        fc.integer({ min: 500, max: 9000 }),
        fc.integer({ min: 500, max: 9000 }),
        fc.integer({ min: -40000, max: 9 }),
      )
      .chain(([size, retrySize, initial]) => {
        const [syn, ...rest] = tcpFlow(seed, client, bytes, { size, initial });
        const retries = tcpFlow(seed, client, bytes, { size: retrySize, initial }).filter(
          (_, index) => index % 2 === 0,
        );
        const all = [...rest, ...retries];
        return fc.shuffledSubarray(all, { minLength: all.length }).map((shuffled) => [syn, ...shuffled]);
      });
    fc.assert(
      fc.property(flows, (packets) => {
        const whole = { names: ['three pieces'], peer: packets.length, streams: { read: 1, broken: 0, foreign: 0 } };
        expect(read(packets)).toMatchObject(whole);
      }),
      { seed: 1, numRuns: 40 },
    );
  });

  it('needs no SYN, even when the handshake is overtaken', () => {
    const [syn, first, second, ...rest] = tcpFlow(seed, client, seedBytes(small), { size: 80 });
    expect(read([second, first, ...rest]).names).toEqual(['small']);
    expect(read([second, syn, first, ...rest]).names).toEqual(['small']);
  });

  it('joins pieces that came from different peers', () => {
    const flows = [tcpFlow(seed, client, seedBytes(large, [2, 0])), tcpFlow(otherSeed, client, seedBytes(large, [1]))];
    expect(read(flows.flat()).names).toEqual(['three pieces']);
  });

  it("refuses a liar's metadata, and keeps the honest copy sent at the same time", () => {
    const lie = tcpFlow(otherSeed, client, seedBytes({ ...large, info: Buffer.from(large.info).fill('x', 50, 52) }));
    const truth = tcpFlow(seed, client, seedBytes(large));
    expect(read(lie)).toMatchObject({ names: [], mismatchedMetadata: 1 });
    expect(read(lie.flatMap((packet, index) => [packet, truth[index]])).names).toEqual(['three pieces']);
  });

  it('reads a second connection between the same ports', () => {
    const flows = [small, large].map((torrent, index) =>
      tcpFlow(seed, client, seedBytes(torrent), { initial: index * 1e9 }),
    );
    expect(read(flows.flat())).toMatchObject({ names: ['small', 'three pieces'], streams: { read: 2 } });
  });

  it('counts the streams that it could not read', () => {
    const whole = tcpFlow(seed, client, seedBytes(large));
    const broken = { names: [], streams: { read: 0, broken: 1, foreign: 0 } };
    expect(read(whole.toSpliced(5, 1))).toMatchObject(broken);
    expect(read(whole.toSpliced(-2, 1))).toMatchObject(broken);
    expect(read(whole, { snap: 200 })).toMatchObject(broken);
    const foreign = { names: [], peer: 0, streams: { read: 0, broken: 0, foreign: 1 } };
    expect(read(whole.slice(3))).toMatchObject(foreign);
    expect(read(tcpFlow(client, seed, Buffer.from('GET / HTTP/1.1\r\n\r\n')))).toMatchObject({ ...foreign, other: 3 });
    expect(read([tcp(client, seed, 1, SYN)])).toMatchObject({ other: 1, streams: { foreign: 0 } });
  });

  it('waits behind a gap for megabytes, but not for ever', () => {
    const withLateSegment = (mebibytes) => {
      const piece = join(u32(2 ** 20), [7], Buffer.alloc(2 ** 20 - 1));
      const [head, tail] = [seedBytes(small).subarray(0, 68), seedBytes(small).subarray(68)];
      const bytes = join(head, ...Array(mebibytes).fill(piece), tail);
      const [first, late, ...rest] = cut(bytes, 60000).map((part) => tcp(seed, client, part.offset, ACK, part.bytes));
      return read([first, ...rest, late]);
    };
    expect(withLateSegment(6).names).toEqual(['small']);
    expect(withLateSegment(9)).toMatchObject({ names: [], streams: { broken: 1 } });
  });

  it('keeps an active stream through more connections than it follows at once', () => {
    let port = 0;
    const scan = () => Array.from({ length: 700 }, () => tcp({ ...client, port: ++port }, otherSeed, 1, SYN));
    const flow = tcpFlow(seed, client, seedBytes(large));
    const result = read(flow.flatMap((packet) => [packet, ...scan()]));
    expect(port).toBeGreaterThan(16384);
    expect(result).toMatchObject({ names: ['three pieces'], peer: flow.length, other: port });
  });
});
