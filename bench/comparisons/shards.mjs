// The same rows and questions on 1, 2 and 4 shards. The servers share this machine's cores, so the figures are each
// server's CPU time and rows, and not rates. docs/scaling.md sizes a deployment by them.
import { deepStrictEqual } from 'node:assert';
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { selectRows } from '../../dist/store/connection/connection.js';
import { openStore } from '../../dist/store/open.js';
import { findTorrents } from '../../dist/store/search/search.js';
import { clickHouseCluster } from '../../test/support/servers/clickhouse.mjs';
import { FILES, sightings, torrents } from '../kafka/events.mjs';
import { cpuSeconds, scratch, set, startWeir } from '../support.mjs';

const CLUSTERS = { one: [[0]], two: [[0], [1]], four: [[0], [1], [2], [3]] };
const ROUNDS = 10;
const SCAN =
  'SELECT kind, count(), uniq(peer), toString(sum(cityHash64(infohash))) FROM sightings GROUP BY kind ORDER BY kind';
const HELD = `SELECT sumIf(total_rows, name = '_sightings') AS sightings,
    sumIf(total_bytes, name IN ('_sightings', '_seen', '_announces', '_announce_slots')) AS sightingBytes,
    sumIf(total_bytes, name IN ('_torrents', '_files', '_search', '_ranks')) AS torrentBytes,
    (SELECT count() FROM _torrents FINAL) AS torrents
  FROM system.tables WHERE database = currentDatabase()`;

async function fileOf(events) {
  const path = join(scratch(), 'in.jsonl');
  await pipeline(
    Readable.from(events).map((event) => `${JSON.stringify(event)}\n`),
    createWriteStream(path),
  );
  return path;
}

export default async function compare({ full }) {
  const [sightingCount, torrentCount] = full ? [2_000_000, 50_000] : [200_000, 5000];
  const input = { sightings: await fileOf(sightings(sightingCount)), torrents: await fileOf(torrents(torrentCount)) };
  const words = [...torrents(ROUNDS)].map(({ name }) => name.split(' ')[0]);
  const cluster = await clickHouseCluster({ folder: scratch(), shards: 4, replicas: 1, more: CLUSTERS });
  const [rows, answers] = [[], []];
  try {
    await cluster.start();
    for (const [name, { length }] of Object.entries(CLUSTERS)) {
      const { flags, ...location } = cluster.at(name, name);
      const connection = await openStore({ data: scratch(), ...location });
      const add = (what, values) =>
        rows.push(
          { what: `${length} shards, ${what}, the largest server's`, weir: Math.max(...values) },
          { what: `${length} shards, ${what}, all servers'`, weir: values.reduce((sum, value) => sum + value) },
        );
      const timed = async (what, work) => {
        const used = () => cluster.servers.slice(0, length).map(({ pid }) => cpuSeconds(pid));
        const before = used();
        const result = await work();
        add(
          `CPU seconds ${what}`,
          used().map((seconds, index) => seconds - before[index]),
        );
        return result;
      };
      const store = (paths) => () =>
        startWeir(['run', 'jsonl', ...set({ paths }), '--data', scratch(), ...flags]).ended;
      const inTurn = (ask) => () => Readable.from(words).map(ask).toArray();
      await timed(`to store ${torrentCount} torrents of ${FILES} files`, store(input.torrents));
      await timed(`to store ${sightingCount} sightings`, store(input.sightings));
      const search = (text) => findTorrents(connection, { text, sort: 'best', limit: 20 });
      answers.push([
        await timed(`for ${ROUNDS} searches`, inTurn(search)),
        await timed(
          `for ${ROUNDS} scans of the sightings`,
          inTurn(() => selectRows(connection, { sql: SCAN })),
        ),
      ]);
      deepStrictEqual(answers.at(-1), answers[0]);
      const servers = connection.cluster.members.all;
      const held = await Promise.all(servers.map(async ({ local }) => (await selectRows(local, { sql: HELD }))[0]));
      const sum = (figure) => held.reduce((total, server) => total + server[figure], 0);
      deepStrictEqual([sum('torrents'), sum('sightings')], [torrentCount, sightingCount]);
      for (const figure of ['torrents', 'sightings'])
        add(
          figure,
          held.map((server) => server[figure]),
        );
      rows.push(
        { what: `${length} shards, bytes a torrent`, weir: sum('torrentBytes') / torrentCount },
        { what: `${length} shards, bytes a sighting with its totals`, weir: sum('sightingBytes') / sightingCount },
      );
      // Its merges would count towards the next cluster's time.
      await Promise.all(servers.map(({ local }) => local.execute({ sql: `DROP DATABASE ${name} SYNC` })));
      await connection.close();
    }
  } finally {
    await cluster.stop();
  }
  return rows;
}
