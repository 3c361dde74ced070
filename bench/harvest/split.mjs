// Runs a broker, one split-crawler and one split-resolver until SIGINT. Start it inside the model.
// usage: split.mjs FOLDER WARM_UP_SECONDS. It writes each pipeline's counts a second to FOLDER/rates.json.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readStatuses } from '../../dist/services/status/files.js';
import { kafkaBroker } from '../../test/support/servers/kafka.mjs';
import { ROUTER } from '../mainline/crawl.mjs';
import { cpuSeconds, megabytes, set, startWeir } from '../support.mjs';

const [folder, warmUp] = process.argv.slice(2);
// The usual handler exits at once, and the counts are still to be read then.
const interrupted = once(process.removeAllListeners('SIGINT'), 'SIGINT');
const warm = sleep(warmUp * 1000);
const kafka = await kafkaBroker({ folder: join(folder, 'kafka') });
await kafka.start();

function run(pipeline, params) {
  const settings = set({ brokers: kafka.address, bootstrap: ROUTER, ...params });
  return startWeir(['run', pipeline, '--data', folder, ...settings]);
}
const [crawler, resolver] = [run('split-crawler'), run('split-resolver', { skip_stored: false })];

async function counts() {
  const stages = (await readStatuses(folder)).flatMap((status) => status.stages);
  const [dht, resolve] = ['sightings/dht', 'torrents/resolve'].map((id) => stages.find((stage) => stage.id === id));
  return {
    seconds: performance.now() / 1000,
    sightings: dht.out,
    hashesTaken: resolve.out + resolve.dropped,
    torrents: resolve.out,
    crawlerCores: cpuSeconds(crawler.pid),
    resolverCores: cpuSeconds(resolver.pid),
  };
}

try {
  await warm;
  const first = await counts();
  await interrupted;
  const last = await counts();
  const rates = Object.keys(last).map((name) => [name, (last[name] - first[name]) / (last.seconds - first.seconds)]);
  const memory = { crawlerMb: megabytes(crawler.pid, 'VmHWM'), resolverMb: megabytes(resolver.pid, 'VmHWM') };
  writeFileSync(join(folder, 'rates.json'), JSON.stringify({ ...Object.fromEntries(rates), ...memory }));
} finally {
  await kafka.stop('SIGKILL');
}
process.exit();
