// The shipped dht pipeline in a simulation of the public DHT. The quick size runs only the first case, and briefly.
// WEIR_BENCH_CASES picks cases by name, such as "home,known".
import assert from 'node:assert/strict';
import { fillStore } from '../harvest/known-store.mjs';
import { crawlModel } from '../mainline/crawl.mjs';
import { scratch, set, sql } from '../support.mjs';

const MILD = { perMinute: 600, perThousandFlows: 105, cpuMs: 30 };
const CASES = {
  // The headline: an untidy network, from behind a router that keeps entries long. Its table takes longer to settle.
  home: {
    flags: { harsh: true, openwrt: true, nat: true },
    fullLength: { seconds: 300, 'warm-up': 120 },
    targets: { perMinute: 250, perThousandFlows: 75 },
  },
  harsh: { flags: { harsh: true }, targets: { perThousandFlows: 75, cpuMs: 30 } },
  mild: { targets: MILD },
  'flows=30000': { params: { flows: 30_000 }, targets: { ...MILD, perMinute: 2550 } },
  tcp: { flags: { 'tcp-open': 0.2, 'utp-only': 0, 'open-utp': 0.3 }, targets: { cpuMs: 30 } },
  dead: { flags: { answering: 0.3 }, targets: { cpuMs: 30 } },
  slow: { flags: { rtt: '400ms' }, targets: { cpuMs: 30 } },
  known: { storedShare: 0.9, targets: {} },
};

async function countTorrents(data) {
  const [{ count }] = await sql('SELECT count() AS count FROM torrent_metadata', '--data', data);
  return count;
}

async function measure(name, full) {
  const { flags, params = {}, storedShare, targets, fullLength = { seconds: 240, 'warm-up': 60 } } = CASES[name];
  const length = full ? fullLength : { seconds: 90, 'warm-up': 30 };
  const data = scratch();
  if (storedShare) await fillStore(data, storedShare);
  const before = storedShare ? await countTorrents(data) : 0;
  const { totals, ...report } = await crawlModel({ ...length, ...flags }, ['--data', data, ...set(params)]);
  const stored = (await countTorrents(data)) - before;
  // The model counts a torrent once it is sent, and a few are still on their way when the crawl stops.
  assert.ok(stored >= 0.97 * totals.Torrents, `${name}: ${stored} stored of ${totals.Torrents} sent`);
  return [
    { what: 'torrents a minute', weir: report.torrents_per_minute, atLeast: targets.perMinute },
    { what: 'torrents for 1,000 flows', weir: report.torrents_per_1000_flows, atLeast: targets.perThousandFlows },
    { what: 'flows a second', weir: report.flows_per_second },
    { what: 'router peak', weir: report.router_peak, atMost: params.flows ?? 4000 },
    { what: 'ms of CPU a torrent', weir: (1000 * report.cpu_seconds) / stored, atMost: targets.cpuMs },
    { what: 'peak MB', weir: report.peak_mb, atMost: 600 },
    { what: 'bans, and samples asked for too soon', weir: totals.Bans + totals.SamplesTooSoon, atMost: 0 },
  ].map((row) => ({ ...row, what: `${name}, ${row.what}` }));
}

export default async function compare({ full }) {
  const known = Object.keys(CASES);
  const names = process.env.WEIR_BENCH_CASES?.split(',') ?? (full ? known : ['home']);
  for (const name of names) assert.ok(known.includes(name), `unknown case ${name}; choose from ${known.join(', ')}`);
  const rows = [];
  for (const name of names) rows.push(...(await measure(name, full)));
  return rows;
}
