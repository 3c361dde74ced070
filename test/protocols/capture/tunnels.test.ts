import { execFileSync, spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { describeWithTshark, dissect, play, tshark } from '../../support/captures.js';
import { describeWith } from '../../support/needs.js';
import * as build from '../../support/packets.mjs';
import { fileWith } from '../../support/weir.js';

const { ip, join, LINKS, pcap, timed, u16, u32, udp } = build;
const at = (address, port) => ({ address, port });
const [a, b, a6, b6] = [
  at('198.51.100.7', 40001),
  at('203.0.113.9', 40002),
  at('2001:db8::7', 40003),
  at('2001:db8::9', 40004),
];
const [mirror, collector] = [at('192.0.2.1', 50000), at('192.0.2.2', 0)];
const ask = (transaction) => build.query('get_peers', { info_hash: 'twenty bytes of hash' }, transaction);
const torrent = build.metadata('mirrored');
const packets = [
  udp(a, b, ask('v4')),
  udp(a6, b6, ask('v6')),
  ...build.udpFragments(b, a, ask('f4'), 48),
  ...build.tcpFlow(a, b, build.seedBytes(torrent)),
];
const plain = dissect(pcap(timed(packets)));

const isV4 = (packet) => packet[0] >> 4 === 4;
const typeOf = (packet) => u16(isV4(packet) ? 0x0800 : 0x86dd);
const [frame, tagged] = [LINKS.Ethernet.wrap, LINKS.VLAN.wrap];
const zeros = (length) => Buffer.alloc(length);
const gre = (...parts) => ip(mirror, collector, 47, join(...parts));
const toPort = (port, ...parts) => udp(mirror, { ...collector, port }, join(...parts));
const vxlan = (port) => (packet) => toPort(port, [8, 0, 0, 0, 0, 0, 42, 0], frame(packet));
const TUNNELS = {
  VXLAN: vxlan(4789),
  "VXLAN on Linux's port": vxlan(8472),
  'VXLAN on any port': vxlan(10800),
  'Geneve with options': (packet) => toPort(6081, [2, 0], typeOf(packet), u32(0), [1, 8, 1, 1], u32(7), packet),
  'Geneve in VXLAN': (packet) => vxlan(4789)(toPort(6081, [0, 0], u16(0x6558), u32(0), frame(packet))),
  GRE: (packet) => gre(u16(0), typeOf(packet), packet),
  'GRE with Ethernet, a checksum and a key': (packet) => gre(u16(0xa000), u16(0x6558), zeros(8), tagged(packet)),
  'ERSPAN I': (packet) => gre(u16(0), u16(0x88be), frame(packet)),
  'ERSPAN II': (packet) => gre(u16(0x1000), u16(0x88be), u32(1), [0x10], zeros(7), tagged(packet)),
  'ERSPAN III': (packet) => gre(u16(0x1000), u16(0x22eb), u32(1), [0x20], zeros(11), frame(packet)),
  'ERSPAN III with its second header': (packet) =>
    gre(u16(0x1000), u16(0x22eb), u32(1), [0x20], zeros(10), [1, 4], zeros(7), frame(packet)),
  TZSP: (packet) => toPort(37008, [1, 0, 0, 1], [0, 10, 1, 1, 1], frame(packet)),
  'IP in IP': (packet) => ip(mirror, collector, isV4(packet) ? 4 : 41, packet),
  EtherIP: (packet) => ip(mirror, collector, 97, join([0x30, 0], frame(packet))),
  'MPLS in GRE': (packet) => gre(u16(0), u16(0x8847), [0, 16, 0, 64], [0, 17, 1, 64], packet),
};

const nflog = (order) => ({
  type: 239,
  wrap: (packet) => {
    const attribute = (type, value) =>
      join(order(u16(4 + value.length)), order(u16(type)), value, zeros(-value.length & 3));
    return join([isV4(packet) ? 2 : 10, 0, 0, 1], attribute(10, 'dht\0\0'), attribute(9, packet));
  },
});
const modifiedPcap = (records) =>
  join(
    build.pcapHeader().fill(Buffer.from([0x34, 0xcd]), 0, 2),
    ...records
      .map((record) => build.pcapRecord(record))
      .map((bytes) => join(bytes.subarray(0, 16), zeros(8), bytes.subarray(16))),
  );
const FORMS = {
  ...Object.fromEntries(Object.entries(TUNNELS).map(([name, wrap]) => [name, pcap(timed(packets.map(wrap)))])),
  NFLOG: pcap(timed(packets), { link: nflog((bytes) => bytes.reverse()) }),
  'big-endian NFLOG': pcap(timed(packets), { link: nflog((bytes) => bytes), bigEndian: true }),
  PPP: pcap(timed(packets), {
    link: { type: 9, wrap: (packet) => join([0xff, 3, 0, isV4(packet) ? 0x21 : 0x57], packet) },
  }),
  'modified pcap': modifiedPcap(timed(packets)),
};

describe('mirrored, tunnelled and logged traffic', () => {
  it.each(Object.keys(FORMS))('%s gives what the bare packets give', (name) => {
    const { messages, infos, tally } = dissect(FORMS[name], 100);
    expect(messages).toHaveLength(3);
    expect({ messages, infos, tally }).toEqual({ messages: plain.messages, infos: [torrent.info], tally: plain.tally });
  });

  it('joins the fragments of a tunnel that outgrew its link', () => {
    const inner = join([8, 0, 0, 0, 0, 0, 42, 0], frame(packets[0]));
    const fragments = build.udpFragments(mirror, { ...collector, port: 4789 }, inner, 64);
    expect(dissect(pcap(timed(fragments)))).toMatchObject({ messages: [a], tally: { dht: fragments.length } });
  });

  it("reads a peer that happens to listen on a tunnel's port", () => {
    for (const port of [4789, 6081, 37008]) {
      const datagrams = [ask('aa'), join([0x01, 0], zeros(18), 'some data'), join([0x21, 0], zeros(18))];
      expect(dissect(pcap(timed(datagrams.map((datagram) => toPort(port, datagram))))).tally).toMatchObject({
        dht: 1,
        peer: 2,
      });
    }
  });

  it('accounts for each packet, however its headers are damaged', () => {
    const edits = fc.array(fc.tuple(fc.nat(90), fc.nat(255)), { maxLength: 4 });
    fc.assert(
      fc.property(
        fc.constantFrom(...Object.values(TUNNELS)),
        edits,
        fc.integer({ min: 1, max: 250 }),
        (wrap, changes, snap) => {
          const packet = wrap(packets[0]);
          for (const [index, value] of changes) packet[index] = value;
          const { error, tally } = dissect(pcap(timed([packet]), { snap }));
          expect([error, tally.dht + tally.peer + tally.other + tally.malformed]).toEqual([undefined, 1]);
        },
      ),
      { seed: 7, numRuns: 500 },
    );
  });

  it('counts what it leaves unread by kind, and warns when that is everything', async () => {
    const nested = Array.from({ length: 9 }).reduce(TUNNELS.GRE, packets[0]);
    const unread = [
      ip(a, b, 50, zeros(40)),
      ip(a, b, 50, zeros(40)),
      toPort(51820, zeros(40)),
      gre(u16(0), u16(0x1234)),
      nested,
    ];
    const { log } = await play([pcap(timed(unread))]);
    expect(log).toMatch('other packets: 2 IPsec, 1 WireGuard, 1 EtherType 0x1234, 1 tunnels nested too deep');
    expect(log).toMatch('no packet is DHT or peer traffic');
  });
});

describeWithTshark('tshark', () => {
  it('finds the same senders in the forms that these tests build', () => {
    const names = Object.keys(FORMS);
    const merged = fileWith('merged', '');
    execFileSync('mergecap', ['-a', '-I', 'none', '-w', merged, ...names.map((name) => fileWith('form', FORMS[name]))]);
    const ports = tshark(
      merged,
      'bt-dht',
      ['udp.srcport'],
      '-d',
      'udp.port==10800,vxlan',
      '-d',
      'udp.port==8472,vxlan',
      '-E',
      'occurrence=l',
    );
    expect(ports.flat().map(Number)).toEqual(names.flatMap(() => plain.messages.map(({ port }) => port)));
  });
});

describeWith(spawnSync('zstd', ['-V']).status === 0, 'apt install zstd')('zstd', () => {
  const zstd = (input) => execFileSync('zstd', ['-c'], { input });
  const file = pcap(timed(Array.from({ length: 3000 }, (_, index) => udp(a, b, ask(String(index))))));

  it('is read, also in several frames and after a frame to skip', async () => {
    const skipped = Buffer.from('502a4d180400000000000000', 'hex');
    for (const packed of [zstd(file), join(skipped, zstd(file.subarray(0, 999)), skipped, zstd(file.subarray(999)))]) {
      const { sightings, log } = await play([packed]);
      expect(sightings).toHaveLength(3000);
      expect(log).not.toMatch('truncated');
    }
  });

  it('cut short, gives its whole blocks and says so', async () => {
    const { sightings, log, failed } = await play([zstd(file).subarray(0, -100)]);
    expect([sightings.length > 2000, failed]).toEqual([true, 0]);
    expect(log).toMatch('input.pcap is truncated');
  });

  it('followed by something else, keeps what it held and fails', async () => {
    const { sightings, log, failed } = await play([join(zstd(file), 'this is not a zstd frame at all')]);
    expect([sightings.length, failed]).toEqual([3000, 1]);
    expect(log).toMatch('input.pcap: damaged zstd data');
  });
});

it('names a compression that it does not read, and the way round it', async () => {
  expect((await play([Buffer.from('fd377a585a00', 'hex')])).log).toMatch(
    'compressed with xz; try: xz -dc FILE | weir replay -',
  );
});
