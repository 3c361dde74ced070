import { describe, expect, it } from 'vitest';
import { describeWithTshark, dissect, tshark } from '../../support/captures.js';
import { ip, join, LINKS, NOON, pcap, pcapng, query, timed, udp, udpFragments } from '../../support/packets.mjs';
import { fileWith } from '../../support/weir.js';

const [a, b] = [
  { address: '198.51.100.7', port: 40001 },
  { address: '203.0.113.9', port: 40002 },
];
const [a6, b6] = [
  { address: '2001:db8:0:1::7', port: 40003 },
  { address: '2001:db8::9', port: 40004 },
];
const ask = (transaction) => query('get_peers', { info_hash: 'twenty bytes of hash' }, transaction);
const fragments = udpFragments(a, b, ask('f4'), 48);
const records = timed([
  udp(a, b, ask('v4')),
  udp(a6, b6, ask('v6')),
  udp(a6, b6, ask('ex'), { extensions: [0, 43, 51, 60] }),
  ...fragments.toReversed(),
  ...udpFragments(a6, b6, ask('f6'), 48),
]);
const message = (index, sender, transaction) => ({
  time: records.at(index).time,
  ...sender,
  text: ask(transaction).toString('latin1'),
});
const expected = [
  message(0, a, 'v4'),
  message(1, a6, 'v6'),
  message(2, a6, 'ex'),
  message(2 + fragments.length, a, 'f4'),
  message(-1, a6, 'f6'),
];

const mixed = [
  { link: LINKS.QinQ, resolution: 9 },
  { link: LINKS['raw IP'], resolution: 0x80 | 30 },
  { link: LINKS['Linux cooked v2'], resolution: 7, offset: 1_700_000_000 },
];
const FORMS = {
  ...Object.fromEntries(Object.entries(LINKS).map(([name, link]) => [name, pcap(records, { link })])),
  'big-endian pcap': pcap(records, { bigEndian: true }),
  'nanosecond pcap': pcap(records, { nanoseconds: true }),
  'big-endian nanosecond pcap': pcap(records, { bigEndian: true, nanoseconds: true }),
  pcapng: pcapng(records),
  'pcapng with the old packet block': pcapng(records, { blockType: 2, interfaces: [{}, { resolution: 9 }] }),
  'pcapng with three interfaces and resolutions': pcapng(records, { interfaces: mixed }),
  'big-endian pcapng': pcapng(records, { interfaces: mixed, bigEndian: true }),
  'pcapng sections in both byte orders': join(
    pcapng(records.slice(0, 2), { interfaces: [{ link: LINKS['macOS loopback'], resolution: 9 }] }),
    pcapng(records.slice(2), { bigEndian: true }),
  ),
};

describe('every form of capture', () => {
  it.each(Object.keys(FORMS))('%s gives the same messages, senders and times, however it is cut', (name) => {
    for (const size of [1, 7, 100, 65536]) {
      const { messages, tally, isTruncated } = dissect(FORMS[name], size);
      expect({ messages, isTruncated }).toEqual({ messages: expected, isTruncated: false });
      expect(tally).toMatchObject({ dht: records.length, other: 0, malformed: 0, cut: 0 });
    }
  });

  it('reads pcap files that were joined with cat', () => {
    const second = pcap(records.slice(2), { bigEndian: true, nanoseconds: true, link: LINKS['raw IP'] });
    expect(dissect(join(pcap(records.slice(0, 2)), second), 5).messages).toEqual(expected);
  });

  it('reads simple packet blocks, which have no time', () => {
    expect(dissect(pcapng(records, { blockType: 3 })).messages).toEqual(expected.map((each) => ({ ...each, time: 0 })));
  });
});

describeWithTshark('tshark', () => {
  it('finds the same in the forms that these tests build', () => {
    const names = ['QinQ', 'PPPoE', 'OpenBSD loopback', 'big-endian nanosecond pcap', 'big-endian pcapng'];
    for (const name of [...names, 'pcapng sections in both byte orders']) {
      const rows = tshark(fileWith('form', FORMS[name]), 'bt-dht', ['frame.time_epoch', 'udp.srcport']);
      const found = rows.map(([time, port]) => [Number(time.replace('.', '').slice(0, -3)), Number(port)]);
      expect(found, name).toEqual(expected.map(({ time, port }) => [time, port]));
    }
  });
});

describe('what is not a DHT message', () => {
  const tallyOf = (packets, options) => dissect(pcap(timed(packets), options)).tally;

  it('leaves out a message quoted in an ICMP error', () => {
    const quoted = join([3, 3, 0, 0, 0, 0, 0, 0], udp(a, b, ask('v4')));
    expect(tallyOf([ip(b, a, 1, quoted)])).toMatchObject({ dht: 0, other: 1 });
  });

  it('tells broken messages from uTP and from other datagrams', () => {
    const payloads = ['d1:ad2:id', 'l-3:e', join([0x41, 0], Buffer.alloc(18)), ''];
    const tally = tallyOf(payloads.map((payload) => udp(a, b, Buffer.from(payload))));
    expect(tally).toMatchObject({ dht: 0, malformed: 1, peer: 1, other: 2 });
  });

  it('counts a packet as cut only when the snap length took part of it', () => {
    const packet = udp(a, b, ask('v4'));
    const link = LINKS['Ethernet with a trailer'];
    expect(tallyOf([packet], { link, snap: 14 + packet.length })).toMatchObject({ dht: 1, cut: 0 });
    for (const snap of [10, 20, 38, 13 + packet.length]) {
      expect(tallyOf([packet], { snap })).toMatchObject({ dht: 0, malformed: 1, cut: 1 });
    }
    expect(tallyOf([packet.subarray(0, -1)])).toMatchObject({ malformed: 1, cut: 0 });
  });

  it('counts fragments that never become whole, and joins none across 30 seconds', () => {
    expect(tallyOf(fragments.slice(1))).toMatchObject({ dht: 0, malformed: fragments.length - 1 });
    const late = [...timed(fragments.slice(0, 1)), ...timed(fragments.slice(1), NOON + 31e6)];
    expect(dissect(pcap(late)).tally).toMatchObject({ dht: 0, malformed: fragments.length });
  });

  it('gives up the oldest of too many unfinished datagrams', () => {
    const strays = Array.from({ length: 5000 }, (_, id) => udpFragments(a, b, ask('no'), 48, 2 + id)[0]);
    const tally = tallyOf([fragments[0], ...strays, ...fragments.slice(1), ...udpFragments(b, a, ask('ok'), 48)]);
    expect(tally).toMatchObject({ dht: fragments.length, malformed: 5000 + fragments.length });
  });
});
