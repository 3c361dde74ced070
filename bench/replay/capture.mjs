// A seeded capture that resembles a crawler's: 2,000 packets a second from ever new addresses, a tenth of them IPv6,
// with two sightings for five packets as in the sample, and fragments, metadata exchanges and unanswered SYNs.
// usage: node bench/replay/capture.mjs PACKETS [SEED] > FILE.pcap
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import * as build from '../../test/support/packets.mjs';

export const PACKET_MICROSECONDS = 500;
const EXCHANGES_A_LAP = 5000;
const TORRENTS_A_LAP = 25;
const POPULAR_HASHES = 5000;
const CLIENTS = ['LT\x02\x00', 'LT\x01\x02', 'UT\x01\x02', 'TR\x04\x00', 'A2\x00\x03'];
const CRAWLER = ['198.18.0.1', '2001:db8::1'].map((address) => ({ address, port: 6881 }));

/** Mulberry32. Its whole words are random, and its period outlasts the largest capture. */
function randomWords(state) {
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let word = Math.imul(state ^ (state >>> 15), 1 | state);
    word = (word + Math.imul(word ^ (word >>> 7), 61 | word)) ^ word;
    return (word ^ (word >>> 14)) >>> 0;
  };
}

function exchange(index, word, bytes) {
  const isV6 = word() % 10 === 0;
  const [peer, own] = [
    { address: isV6 ? '2001:db8::ffff:ffff' : '10.255.255.255', port: 1024 + (word() % 60000) },
    CRAWLER[+isV6],
  ];
  const [id, client, hash, nodes] = [bytes(2), CLIENTS[word() % CLIENTS.length], bytes(20), bytes(208)];
  const asked = (method, body, answer) => [
    build.udp(peer, own, build.query(method, { id: bytes(20), ...body }, id, client)),
    build.udp(own, peer, build.reply(answer, id)),
  ];
  // Each thousand exchanges has every sort once, so the mix is the same for any seed.
  const sort = (index * 617) % 1000;
  if (sort < 400) return { fresh: [hash], packets: asked('get_peers', { info_hash: hash }, { nodes, token: 'token' }) };
  if (sort < 450)
    return { popular: [hash], packets: asked('announce_peer', { info_hash: hash, port: 6881, token: 'token' }, {}) };
  if (sort < 455) {
    const fresh = Array.from({ length: 70 }, () => bytes(20));
    const reply = build.reply({ samples: Buffer.concat(fresh), nodes, interval: 21600 }, id, client);
    return { fresh, packets: build.udpFragments(peer, own, reply, 1232, word() % 65536) };
  }
  if (sort < 475) return { packets: [build.tcp(own, peer, word(), build.SYN)] };
  return { packets: sort < 600 ? asked('ping', {}, {}) : asked('find_node', { target: hash }, { nodes }) };
}

const recordsOf = (packets) => Buffer.concat(packets.map((packet) => build.pcapRecord({ time: 0, packet })));

function* recordOffsets(records) {
  for (let at = 0; at < records.length; at += 16 + records.readUInt32LE(at + 8)) yield at;
}

/** Building a packet is slower than replaying it, so one lap is built, with the places of what each lap changes. */
function template(word, bytes) {
  let length = 0;
  const slots = { peers: [], fresh: [], popular: [], sightings: 0 };
  const parts = Array.from({ length: EXCHANGES_A_LAP }, (_, index) => {
    const { packets, fresh = [], popular = [] } = exchange(index, word, bytes);
    const records = recordsOf(packets);
    const place = (wanted, from) => (records.includes(wanted, from) ? length + records.indexOf(wanted, from) : []);
    // The peer's address ends in the first run of three 255s in each packet's IP header.
    slots.peers.push([...recordOffsets(records)].map((at) => place(Buffer.alloc(3, 255), at + 16 + 14 + 12)));
    slots.fresh.push(...fresh.flatMap((hash) => place(hash, 0)));
    slots.popular.push(...popular.map((hash) => place(hash, 0)));
    slots.sightings += fresh.length + popular.length;
    length += records.length;
    return records;
  });
  return { ...slots, records: Buffer.concat(parts) };
}

/** The capture's chunks. `expected` counts what a replay must find in those given so far. */
export function generateCapture(packets, seed = 1) {
  const word = randomWords(seed);
  const bytes = (length) => Buffer.from(Array.from({ length }, word));
  const expected = { packets: 0, sightings: 0, torrents: 0 };
  const popular = Array.from({ length: POPULAR_HASHES }, () => bytes(20));
  const lap = template(word, bytes);
  const fetch = () => {
    const peer = { address: `10.${bytes(3).join('.')}`, port: 1024 + (word() % 60000) };
    const torrent = build.metadata(`Generated title ${seed}-${expected.torrents++}`, 1 + (word() % 20));
    return build.tcpFlow(peer, CRAWLER[0], build.seedBytes(torrent));
  };
  function* chunks() {
    yield build.pcapHeader();
    while (expected.packets < packets) {
      const chunk = Buffer.concat([lap.records, recordsOf(Array.from({ length: TORRENTS_A_LAP }, fetch).flat())]);
      for (const places of lap.peers) {
        const address = word() >>> 8;
        for (const at of places) chunk.writeUIntBE(address, at, 3);
      }
      for (const at of lap.fresh)
        for (let offset = 0; offset < 20; offset += 4) chunk.writeUInt32LE(word(), at + offset);
      for (const at of lap.popular) popular[word() % POPULAR_HASHES].copy(chunk, at);
      for (const at of recordOffsets(chunk)) {
        const time = build.NOON + expected.packets++ * PACKET_MICROSECONDS;
        chunk.writeUInt32LE(Math.floor(time / 1e6), at);
        chunk.writeUInt32LE(time % 1e6, at + 4);
      }
      expected.sightings += lap.sightings;
      yield chunk;
    }
  }
  return { chunks: chunks(), expected };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [packets, seed] = process.argv.slice(2).map(Number);
  await pipeline(generateCapture(packets, seed).chunks, process.stdout);
}
