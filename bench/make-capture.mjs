// Writes a seeded capture that resembles a crawler's traffic: 2,000 packets a second from ever new addresses.
// usage: node bench/make-capture.mjs FILE PACKETS [SEED]
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import * as build from '../test/support/packets.mjs';

const PACKET_MICROSECONDS = 500;
const CLIENTS = ['LT\x02\x00', 'LT\x01\x02', 'UT\x01\x02', 'TR\x04\x00', 'A2\x00\x03'];
const crawler = { address: '198.18.0.1', port: 6881 };
const crawlerV6 = { address: '2001:db8::1', port: 6881 };

/** Gives how many sightings and torrents a replay must find. */
export function makeCapture(path, packets, seed = 1) {
  let state = seed;
  const random = (below) => Math.floor(((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32) * below);
  const bytes = (length) => Buffer.from(Array.from({ length }, () => random(256)));
  const popular = Array.from({ length: 5000 }, () => bytes(20));
  const nodes = bytes(208);
  const expected = { packets: 0, sightings: 0, torrents: 0 };

  function exchange() {
    const isV6 = random(10) === 0;
    const address = isV6
      ? `2001:db8:${random(65536).toString(16)}::${random(65536).toString(16)}`
      : `10.${random(256)}.${random(256)}.${random(256)}`;
    const [peer, own] = [{ address, port: 1024 + random(60000) }, isV6 ? crawlerV6 : crawler];
    const [id, client] = [bytes(2), CLIENTS[random(CLIENTS.length)]];
    const asked = (method, body, answer) => [
      build.udp(peer, own, build.query(method, body, id, client)),
      build.udp(own, peer, build.reply(answer, id)),
    ];
    const sort = random(1000);
    if (sort < 400) {
      expected.sightings++;
      return asked('get_peers', { info_hash: bytes(20) }, { nodes, token: 'token' });
    }
    if (sort < 450) {
      expected.sightings++;
      return asked('announce_peer', { info_hash: popular[random(popular.length)], port: 6881, token: 'token' }, {});
    }
    if (sort < 455) {
      expected.sightings += 70;
      const samples = build.reply({ samples: bytes(70 * 20), nodes, interval: 21600 }, id, client);
      return build.udpFragments(peer, own, samples, 1232, random(65536));
    }
    if (sort < 460) {
      const torrent = build.metadata(`Generated title ${seed}-${expected.torrents++}`, 1 + random(20));
      return build.tcpFlow(peer, own, build.seedBytes(torrent));
    }
    if (sort < 480) return [build.tcp(own, peer, random(2 ** 32), build.SYN)];
    return sort < 600 ? asked('ping', {}, {}) : asked('find_node', { target: bytes(20) }, { nodes });
  }

  const file = openSync(path, 'w');
  writeFileSync(file, build.pcapHeader());
  while (expected.packets < packets) {
    const batch = Array.from({ length: 500 }, exchange).flat();
    const record = (packet) =>
      build.pcapRecord({ time: build.NOON + expected.packets++ * PACKET_MICROSECONDS, packet });
    writeFileSync(file, Buffer.concat(batch.map(record)));
  }
  closeSync(file);
  return expected;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [path, packets, seed = 1] = process.argv.slice(2);
  if (!(Number(packets) > 0)) throw new Error('usage: node bench/make-capture.mjs FILE PACKETS [SEED]');
  console.log(makeCapture(path, Number(packets), Number(seed)));
}
