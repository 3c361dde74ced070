import { deepStrictEqual } from 'node:assert';
import { pipeline } from 'node:stream/promises';
import { bin, scratch, sql, start } from '../support.mjs';

/** The peak is read at exit, since polling would miss the last recount. */
const REPORT_USAGE = 'data:text/javascript,process.on("exit",()=>console.log(JSON.stringify(process.resourceUsage())))';
const COUNTS = 'SELECT (SELECT count() FROM sightings) AS sightings, (SELECT count() FROM torrents) AS torrents';

/** Replays a generated capture into an empty store, from `path` or else through a pipe, and checks the rows. */
export async function measureReplay({ chunks, expected }, path = '-', args = []) {
  const data = scratch();
  const replay = start(process.execPath, ['--import', REPORT_USAGE, bin, 'replay', path, '--data', data, ...args]);
  const [{ out, seconds }] = await Promise.all([replay.ended, path === '-' && pipeline(chunks, replay.stdin)]);
  deepStrictEqual(await sql(COUNTS, '--data', data), [{ sightings: expected.sightings, torrents: expected.torrents }]);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(out);
  return { data, seconds, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, megabytes: (maxRSS * 1024) / 1e6 };
}

/** On disk, as the run left them: no merge is forced. */
export async function bytesPerMessage(data) {
  const query = `SELECT sum(bytes_on_disk) / (SELECT count() FROM dht_messages) AS bytes
                 FROM system.parts WHERE active AND table = '_messages'`;
  return (await sql(query, '--data', data))[0].bytes;
}
