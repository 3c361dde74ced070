import { expect, it } from 'vitest';
import { dissect, play } from '../../support/captures.js';
import { join, NOON, pcap, pcapng, query, reply, timed, u16, udp } from '../../support/packets.mjs';

const at = (address) => ({ address, port: 6881 });
const [host, container, far, other] = ['192.0.2.1', '172.17.0.2', '203.0.113.1', '203.0.113.2'].map(at);
const [IN, OUT] = [0, 4];
const COOKED = { type: 113, wrap: (packet) => packet };
const seen = (way, ...datagram) => join([0, way, 0, 1, 0, 6], Buffer.alloc(8), u16(0x0800), udp(...datagram));
const ask = (transaction) => query('get_peers', { info_hash: 'twenty bytes of hash' }, transaction);
const arriving = (payload) => [
  seen(IN, far, host, payload),
  seen(OUT, far, container, payload),
  seen(OUT, far, container, payload),
];
const leaving = (payload) => [
  seen(IN, container, far, payload),
  seen(IN, container, far, payload),
  seen(OUT, host, far, payload),
];

it('counts each packet of a Docker host once, by its copy on the outer interface', async () => {
  const packets = [
    ...arriving(ask('a')),
    ...leaving(reply({}, 'a')),
    ...leaving(ask('b')),
    ...arriving(reply({}, 'b')),
  ];
  const { events, sightings, log } = await play([pcap(timed(packets), { link: COOKED })], { messages: true });
  expect(sightings.map(({ address }) => address)).toEqual([far.address, host.address]);
  const messages = events.filter(({ type }) => type === 'message');
  expect(messages.map(({ direction, method }) => `${direction} ${method}`)).toEqual(
    ['in', 'out', 'out', 'in'].map((direction) => `${direction} get_peers`),
  );
  expect(log).toContain('8 copies on another interface');
});

it('counts a packet that is sent again later, and the same bytes for two nodes', () => {
  const records = timed([seen(OUT, host, far, ask('a')), seen(OUT, host, other, ask('a'))]);
  records.push({ ...records[0], time: NOON + 1e6 });
  expect(dissect(pcap(records, { link: COOKED })).messages).toHaveLength(3);
});

it('looks for copies only in a capture of several interfaces', () => {
  const twice = timed([udp(far, host, ask('a')), udp(far, host, ask('a'))]);
  const counts = [pcapng(twice, { interfaces: [{}, {}] }), pcapng(twice)].map((file) => dissect(file).messages.length);
  expect(counts).toEqual([1, 2]);
});
