// What surviving a power cut costs: the same work into two embedded stores, of which one has its syncs turned off.
import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { insertRows, selectRows } from '../../dist/store/connection/connection.js';
import { openStore } from '../../dist/store/open.js';
import { generateCapture } from '../replay/capture.mjs';
import { median, scratch, sideBySide, sql, startWeir } from '../support.mjs';

const NO_SYNCS = 'fsync_after_insert = 0, fsync_part_directory = 0, min_rows_to_fsync_after_merge = 0';
const INSERTS = 30;

async function emptyStore(syncs) {
  const data = scratch();
  const connection = await openStore({ data });
  const query = `SELECT name FROM system.tables WHERE database = currentDatabase() AND endsWith(engine, 'MergeTree')`;
  for (const { name } of syncs ? [] : await selectRows(connection, { sql: query })) {
    await connection.execute({ sql: `ALTER TABLE ${name} MODIFY SETTING ${NO_SYNCS}` });
  }
  return { data, connection };
}

async function replaySeconds(syncs, path, { sightings }) {
  const { data, connection } = await emptyStore(syncs);
  await connection.close();
  const { seconds } = await startWeir(['replay', path, '--data', data]).ended;
  assert.deepEqual(await sql('SELECT count() AS sightings FROM sightings', '--data', data), [{ sightings }]);
  return seconds;
}

async function insertMs(syncs) {
  const { connection } = await emptyStore(syncs);
  const times = [];
  for (let batch = 0; batch < INSERTS; batch++) {
    const rowOf = (_, n) => ['announce', String(batch * 100 + n).padStart(40, '0'), '2026-01-01 00:00:00'];
    const [rows, began] = [Array.from({ length: 100 }, rowOf), performance.now()];
    await insertRows(connection, '_sightings', ['kind', 'infohash', 'time'], rows);
    times.push(performance.now() - began);
  }
  await connection.close();
  return median(times);
}

export default async function compare({ full }) {
  const packets = full ? 5_000_000 : 1_000_000;
  const [{ chunks, expected }, path] = [generateCapture(packets), join(scratch(), 'capture.pcap')];
  await writeFile(path, chunks);
  const both = (rounds, measure) => sideBySide(rounds, { weir: () => measure(true), other: () => measure(false) });
  const replay = await both(3, (syncs) => replaySeconds(syncs, path, expected));
  const beside = 'without syncs';
  return [
    { what: `seconds to replay ${packets.toLocaleString('en')} packets`, ...replay, beside },
    { what: 'ms to insert 100 sightings', ...(await both(1, insertMs)), beside },
  ];
}
