import { deepStrictEqual } from 'node:assert';
import { pipeline } from 'node:stream/promises';
import { measureWeir } from '../measure.mjs';
import { scratch, sql } from '../support.mjs';

const COUNTS = 'SELECT (SELECT count() FROM sightings) AS sightings, (SELECT count() FROM torrents) AS torrents';

/** Replays a generated capture into an empty store, from `path` or else through a pipe, and checks the rows. */
export async function measureReplay({ chunks, expected }, path = '-', args = []) {
  const data = scratch();
  const feed = path === '-' ? (input) => pipeline(chunks, input) : undefined;
  const usage = await measureWeir(['replay', path, '--data', data, ...args], { feed });
  deepStrictEqual(await sql(COUNTS, '--data', data), [{ sightings: expected.sightings, torrents: expected.torrents }]);
  return { data, ...usage };
}

/** On disk, as the run left them: no merge is forced. */
export async function bytesPerMessage(data) {
  const query = `SELECT sum(bytes_on_disk) / (SELECT count() FROM dht_messages) AS bytes
                 FROM system.parts WHERE active AND table = '_messages'`;
  return (await sql(query, '--data', data))[0].bytes;
}
