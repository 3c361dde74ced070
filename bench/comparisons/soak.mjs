// A long load of get_peers at half the peak rate, with searches alongside; and what a crawler costs while nobody asks.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import bencode from 'bencode';
import { Askers } from '../answers/askers.mjs';
import { servers, startCrawler, stop, warmUp } from '../answers/servers.mjs';
import { cpuSeconds, median, megabytes, scratch, sql, startWeir } from '../support.mjs';

const TORRENTS = 1000;
const SEARCH_PAUSE_MS = 2000;

async function storeWithTorrents() {
  const [folder, data] = [scratch(), scratch()];
  for (let n = 0; n < TORRENTS; n++) {
    const info = { length: 1, name: `recording no.${n}.`, 'piece length': 16384, pieces: Buffer.alloc(20) };
    writeFileSync(join(folder, `${n}.torrent`), bencode.encode({ info }));
  }
  await startWeir(['import', folder, '--data', data]).ended;
  return data;
}

async function searchWhile(isLoaded, data) {
  for (let n = 0; isLoaded(); n++) {
    const term = `no.${n % TORRENTS}.`;
    const { out } = await startWeir(['search', '--match', 'exact', term, '--data', data, '--format', 'jsonl']).ended;
    if (!out.includes(term)) throw new Error(`the search for ${term} found nothing`);
    await sleep(SEARCH_PAUSE_MS);
  }
}

async function underLoad(askers, seconds) {
  const server = await servers.weir(askers.hosts(200), await storeWithTorrents());
  await warmUp(askers, server);
  const rate = (await askers.flood(3)) / 3 / 2;
  const before = askers.sent - askers.answered;
  const memory = [];
  const watch = setInterval(() => memory.push(megabytes(server.child.pid)), 500);
  let isLoaded = true;
  const load = askers.steady(rate, seconds).finally(() => (isLoaded = false));
  const [p99] = await Promise.all([load, searchWhile(() => isLoaded, server.data)]).finally(() => clearInterval(watch));
  await stop(server);
  const [{ stored }] = await sql('SELECT count() AS stored FROM sightings', '--data', server.data);
  // The first quarter is left out, since heaps and caches are still finding their size.
  const quarter = (n) => median(memory.slice((memory.length * (n - 1)) / 4, (memory.length * n) / 4));
  return [
    { what: 'queries a second, half the peak', weir: rate },
    { what: 'queries unanswered', weir: askers.sent - askers.answered - before },
    { what: 'sightings lost of those answered', weir: Math.max(askers.answered - stored, 0), atMost: 0 },
    { what: 'p99 answer time, ms', weir: p99 },
    {
      what: 'memory in the last quarter, MB',
      weir: quarter(4),
      beside: 'second quarter',
      other: quarter(2),
      atMost: 1.1,
    },
  ];
}

/** The shipped pipeline as it comes, with nobody to talk to. */
async function atRest(seconds) {
  const server = await startCrawler({ bootstrap: '' });
  await sleep(2000);
  const before = cpuSeconds(server.child.pid);
  await sleep(seconds * 1000);
  const percent = (100 * (cpuSeconds(server.child.pid) - before)) / seconds;
  await stop(server);
  return { what: 'idle CPU, % of a core', weir: percent, atMost: 2 };
}

export default async function compare({ full }) {
  const askers = await Askers.start(2000);
  const rows = await underLoad(askers, full ? 1200 : 20).finally(() => askers.close());
  return [...rows, await atRest(full ? 60 : 6)];
}
