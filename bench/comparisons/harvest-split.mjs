// What one split-crawler gives and one split-resolver takes in the model of the public DHT, with their defaults.
// docs/scaling.md sizes a deployment by these rates.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runInModel } from '../mainline/crawl.mjs';
import { root, scratch } from '../support.mjs';

export default async function compare({ full }) {
  const [seconds, warmUp] = full ? [300, 120] : [120, 75];
  const folder = scratch();
  const flags = { seconds, 'warm-up': warmUp };
  await runInModel(flags, [join(root, 'bench/harvest/split.mjs'), folder, String(warmUp)]);
  const rates = JSON.parse(readFileSync(join(folder, 'rates.json'), 'utf8'));
  return [
    { what: 'sightings a second from a crawler', weir: rates.sightings },
    { what: "a crawler's cores", weir: rates.crawlerCores },
    { what: "a crawler's MB", weir: rates.crawlerMb },
    { what: 'hashes a second taken by a resolver', weir: rates.hashesTaken },
    { what: 'torrents a minute from a resolver', weir: 60 * rates.torrents },
    { what: "a resolver's cores", weir: rates.resolverCores },
    { what: "a resolver's MB", weir: rates.resolverMb },
  ];
}
