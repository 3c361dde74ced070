// get_peers answered per CPU second of the server. Weir's time includes storing every sighting in ClickHouse.
import { setTimeout as sleep } from 'node:timers/promises';
import { Askers } from '../answers/askers.mjs';
import { servers, stop, warmUp } from '../answers/servers.mjs';
import { cpuSeconds, sideBySide, sql } from '../support.mjs';

const TARGETS = { libtorrent: 1, 'bittorrent-dht': 2.5, echo: 0.6 };

/** The CPU time of a process once it has finished what the load left it to do. */
async function cpuAtRest(pid) {
  for (let last = cpuSeconds(pid); ; last = cpuSeconds(pid)) {
    await sleep(1200);
    if (cpuSeconds(pid) - last < 0.05) return cpuSeconds(pid);
  }
}

async function measure(side, askers, seconds) {
  const server = await servers[side](askers.hosts(200));
  if (side === 'echo') askers.aimAt(server);
  else await warmUp(askers, server);
  const before = await cpuAtRest(server.child.pid);
  const answers = await askers.flood(seconds);
  const cpu = (await cpuAtRest(server.child.pid)) - before;
  if (side !== 'echo' && !askers.answersWereTrue()) throw new Error(`${side} gave a wrong answer`);
  await stop(server);
  if (side === 'weir') {
    const [{ stored }] = await sql('SELECT count() AS stored FROM sightings', '--data', server.data);
    if (stored < askers.answered) throw new Error(`Weir stored ${stored} sightings of ${askers.answered}`);
  }
  return answers / cpu;
}

export default async function compare({ full }) {
  const askers = await Askers.start(2000);
  const [rounds, seconds] = full ? [3, 10] : [1, 3];
  const sides = Object.keys(servers).map((side) => [side, () => measure(side, askers, seconds)]);
  const rates = await sideBySide(rounds, Object.fromEntries(sides)).finally(() => askers.close());
  return Object.entries(TARGETS).map(([beside, atLeast]) => ({
    what: 'get_peers answered per CPU second',
    weir: rates.weir,
    beside,
    other: rates[beside],
    atLeast,
  }));
}
