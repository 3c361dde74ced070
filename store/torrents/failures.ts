import { inQuerySizes, insertRows, selectRows, toDateTime, type Connection } from '../connection/connection.js';

/** The latest of a run of failed tries to fetch a torrent. */
export interface Failure {
  infohash: string;
  /** By the clock, in microseconds. */
  failedAt: number;
  failures: number;
  /** The best kind of lead that was followed. */
  rank: number;
}

export async function storeFailures(connection: Connection, failures: readonly Failure[]): Promise<void> {
  const rows = failures.map((row) => [row.infohash, toDateTime(row.failedAt), Math.min(row.failures, 255), row.rank]);
  await insertRows(connection, '_failures', ['infohash', 'failed_at', 'failures', 'rank'], rows);
}

export function failuresOf(connection: Connection, hashes: readonly string[]): Promise<Failure[]> {
  return inQuerySizes(hashes, (some) =>
    selectRows<Failure>(connection, {
      sql: `SELECT infohash, toUnixTimestamp64Micro(failed_at) AS failedAt, failures, rank FROM _failures
            WHERE infohash IN {hashes:Array(String)} ORDER BY failed_at DESC LIMIT 1 BY infohash`,
      params: { hashes: some },
    }),
  );
}
