// A peer announces one costly torrent to a running crawl and sends it, while another asks the node every 10 ms.
import assert from 'node:assert/strict';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import bencode from 'bencode';
import { selectRows } from '../../dist/store/connection/connection.js';
import { connectStore } from '../../dist/store/open.js';
import { largeTorrents } from '../../test/support/large-torrents.mjs';
import { query, seedBytes } from '../../test/support/packets.mjs';
import { startCrawler, stop } from '../answers/servers.mjs';
import { cpuSeconds, megabytes } from '../support.mjs';

const ASK_MS = 10;
/** A torrent that is not stored by then counts as refused. */
const PATIENCE_MS = { stored: 120_000, refused: 4000 };
/** The number under which Weir takes ut_metadata messages. */
const METADATA_ID = 1;

const CASES = {
  'a real torrent of 166,067 files': [largeTorrents.real, 'stored'],
  '25,000 Chinese paths': [largeTorrents.chinesePaths, 'stored'],
  '120,000 Chinese paths': [() => largeTorrents.chinesePaths(120_000), 'stored'],
  '1.2 million files': [largeTorrents.tinyFiles, 'stored'],
  'paths that NFKC expands': [largeTorrents.growingPaths, 'refused'],
  '500,000 empty folders in one of a long name': [largeTorrents.emptyFolders, 'refused'],
  'a path of 7 million parts': [largeTorrents.emptyParts, 'refused'],
};

async function measure(torrent, patienceMs) {
  const bytes = seedBytes(torrent, undefined, METADATA_ID);
  const seed = createServer((peer) => peer.on('error', () => undefined).once('data', () => peer.write(bytes)));
  await once(seed.listen(0, '127.0.0.1'), 'listening');
  const crawler = await startCrawler({ bootstrap: '', nodes: 1, packets_per_address: 0, packets_per_second: 0 });
  const { pid } = crawler.child;
  const socket = createSocket('udp4');
  const ask = (method, args) => socket.send(query(method, args), crawler.port, crawler.address);
  const info_hash = Buffer.from(torrent.infohash, 'hex');
  ask('get_peers', { info_hash });
  const { token } = bencode.decode((await once(socket, 'message'))[0]).r;

  let [answered, silence] = [performance.now(), 0];
  socket.on('message', () => {
    silence = Math.max(silence, performance.now() - answered);
    answered = performance.now();
  });
  const asking = setInterval(() => ask('ping', {}), ASK_MS);
  const before = cpuSeconds(pid);
  ask('announce_peer', { info_hash, token, port: seed.address().port });
  await once(seed, 'connection');
  const store = await connectStore({ data: crawler.data }, {});
  let isStored = false;
  for (const end = performance.now() + patienceMs; !isStored && performance.now() < end; await sleep(500)) {
    isStored = (await selectRows(store, { sql: 'SELECT 1 FROM _torrents' })).length > 0;
  }
  await store.close();
  const cost = { silence, cpu: cpuSeconds(pid) - before, peak: megabytes(pid, 'VmHWM') };
  clearInterval(asking);
  await stop(crawler);
  socket.close();
  seed.close();
  return { ...cost, outcome: isStored ? 'stored' : 'refused' };
}

export default async function compare() {
  const rows = [];
  for (const [name, [make, expected]] of Object.entries(CASES)) {
    const torrent = make();
    const { silence, cpu, peak, outcome } = await measure(torrent, PATIENCE_MS[expected]);
    assert.equal(outcome, expected, name);
    const what = `${name} (${(torrent.info.length / 1e6).toFixed(1)} MB, ${outcome})`;
    rows.push(
      { what: `${what}: longest silence in ms`, weir: silence },
      { what: `${what}: CPU seconds`, weir: cpu },
      { what: `${what}: peak MB`, weir: peak },
    );
  }
  return rows;
}
