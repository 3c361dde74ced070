import { buffer } from 'node:stream/consumers';
import { independentReplicas } from '../connection/cluster/servers.js';
import { inQuerySizes, selectRows, type Connection } from '../connection/connection.js';
import { insertedColumns } from '../schema/table.js';
import { torrents } from '../schema/torrent-tables.js';
import { latestTorrents } from './rows.js';

/**
 * Gives every replica the latest row of these torrents. That row is written only if it differs from the stored one. So
 * after a write that failed half-way, the next try may find it on one replica, and leave the other without it.
 */
export async function levelTorrents(connection: Connection, hashes: readonly string[]): Promise<void> {
  if (hashes.length === 0) return;
  await Promise.all((await independentReplicas(connection)).map((replicas) => levelShard(replicas, hashes)));
}

async function levelShard(replicas: readonly Connection[], hashes: readonly string[]): Promise<void> {
  const columns = insertedColumns(torrents);
  const held = await Promise.all(
    replicas.map(async (server) => ({ server, versions: await versionsOn(server, hashes) })),
  );
  for (const from of held) {
    for (const to of held) {
      const newer = [...from.versions].filter(([hash, version]) => version > (to.versions.get(hash) ?? -1n));
      await inQuerySizes(newer, async (some) => {
        const params = { hashes: some.map(([hash]) => hash) };
        const rows = await buffer(from.server.query({ sql: latestTorrents(columns.join()), params, format: 'Native' }));
        if (rows.length > 0) await to.server.insert(torrents.name, columns, rows, 'Native');
        return [];
      });
    }
  }
}

async function versionsOn(server: Connection, hashes: readonly string[]): Promise<Map<string, bigint>> {
  const sql = latestTorrents('infohash, toString(version) AS digits');
  const rows = await inQuerySizes(hashes, (some) =>
    selectRows<{ infohash: string; digits: string }>(server, { sql, params: { hashes: some } }),
  );
  return new Map(rows.map(({ infohash, digits }) => [infohash, BigInt(digits)]));
}
