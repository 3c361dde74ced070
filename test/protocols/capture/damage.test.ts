import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { FormatError } from '../../../protocols/format-error.js';
import { dissect } from '../../support/captures.js';
import * as build from '../../support/packets.mjs';

const ends = (...addresses) => addresses.map((address) => ({ address, port: 6881 }));
const [v4, v6] = [ends('198.51.100.7', '203.0.113.9'), ends('2001:db8::7', '2001:db8::9')];
const torrent = build.metadata('kept');
const ping = build.query('ping', {});
const records = build.timed(
  [v4, v6].flatMap(([a, b]) => [
    build.udp(a, b, ping, { extensions: [0, 60] }),
    ...build.udpFragments(a, b, ping, 32),
    ...build.tcpFlow(a, b, build.seedBytes(torrent), { size: 150 }),
    build.udp(b, a, build.reply({})),
  ]),
);
const interfaces = [{ link: build.LINKS.QinQ, resolution: 9 }, { link: build.LINKS['Linux cooked v1'] }];
const WRITERS = { pcap: (some) => build.pcap(some), pcapng: (some) => build.pcapng(some, { interfaces }) };
const chunkSize = fc.integer({ min: 1, max: 700 });

describe.each(Object.keys(WRITERS))('a damaged %s file', (format) => {
  const write = WRITERS[format];
  const file = write(records);
  const boundaries = [0, ...records.keys(), records.length].map((count) => write(records.slice(0, count)).length);
  const wholePackets = (length) => boundaries.slice(2).filter((boundary) => boundary <= length).length;
  const before = (length) => dissect(write(records.slice(0, wholePackets(length)))).messages;
  const position = fc.integer({ min: 0, max: file.length - 1 });

  it('cut anywhere, gives every packet before the cut and says that it was cut', () => {
    fc.assert(
      fc.property(fc.integer({ min: boundaries[0], max: file.length }), chunkSize, (length, size) => {
        const found = dissect(file.subarray(0, length), size);
        expect(found.error).toBeUndefined();
        expect(found).toMatchObject({ packets: wholePackets(length), isTruncated: !boundaries.includes(length) });
        expect(found.messages).toEqual(before(length));
      }),
      { seed: 2, numRuns: 200 },
    );
  });

  it('with bytes changed, dropped or added, keeps what came first, accounts for each packet and invents nothing', () => {
    const edit = fc.tuple(position, fc.nat(4), fc.uint8Array({ maxLength: 4 }));
    fc.assert(
      fc.property(fc.array(edit, { minLength: 1, maxLength: 6 }), fc.boolean(), chunkSize, (edits, inPlace, size) => {
        const apply = (bytes, [at, removed, added]) =>
          build.join(bytes.subarray(0, at), added, bytes.subarray(at + (inPlace ? added.length : removed)));
        const { error, messages, infos, packets, tally } = dissect(edits.reduce(apply, file), size);
        if (error) expect(error).toBeInstanceOf(FormatError);
        const intact = before(Math.min(...edits.map(([at]) => at)));
        expect(messages.slice(0, intact.length)).toEqual(intact);
        expect(tally.dht + tally.peer + tally.other + tally.malformed).toBe(packets);
        for (const info of infos) expect(info.equals(torrent.info)).toBe(true);
      }),
      { seed: 3, numRuns: 1000 },
    );
  });

  it('names the place of an impossible length, without waiting for that many bytes', () => {
    const damaged = Buffer.from(file);
    damaged.writeUInt32LE(0x7ffffff0, boundaries[2] + (format === 'pcap' ? 8 : 4));
    const { error, packets } = dissect(damaged);
    expect(packets).toBe(1);
    expect(error.message).toMatch(`byte ${boundaries[2]}: a ${format === 'pcap' ? 'packet' : 'block'} claims to be`);
  });
});
