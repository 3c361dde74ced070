// Announces are counted for each hash, day and origin. Each count has a fingerprint, which names its first packet. Two
// counts with one fingerprint are of the same packets, as when two stores replayed one capture, and don't add up.

import { selectNumber, type Connection } from '../connection/connection.js';
import { hashSlices } from '../schema/hashes.js';

const HASHES_PER_SLICE = 250_000;
/** The time of day and the end of the packet's id. It stays below 2^52, so that JSON holds it exactly. */
const FINGERPRINT = 'toUInt64(toUnixTimestamp64Micro(time) % 86400000000 * 32768 + id % 32768)';
/** Fingerprints from here on are of counts whose packets are not known, since an earlier release made them. */
export const UNKNOWN_PACKETS = 2 ** 52;

/**
 * Aggregates the rows of `_announces FINAL` for one hash and day. Counts of unknown packets may be of the known ones, so they
 * can raise the total but are not added to it.
 */
export const ANNOUNCES_OF_DAY = `if(count() = 1, max(_announces.announces), greatest(${['<', '>=']
  .map((side) => `arraySum(maxMapIf([fingerprint], [_announces.announces], fingerprint ${side} ${UNKNOWN_PACKETS}).2)`)
  .join(', ')}))`;

export const NEW_ANNOUNCES = "_sightings WHERE kind = 'announce' AND written >= {since:UInt64}";

/**
 * Counts again what the announces written from `since` on belong to: their hours from the raw rows, and their days
 * from the hours. Every count is a maximum, so repeats, late rows and other writers do no harm.
 */
export async function countAnnounces(connection: Connection, since: number): Promise<void> {
  const params = { since };
  const hashes = await selectNumber(connection, { sql: `SELECT uniq(infohash) FROM ${NEW_ANNOUNCES}`, params });
  for (const { ofHashes } of hashSlices(hashes, HASHES_PER_SLICE)) {
    const isNew = (value: string): string => `${value} IN (SELECT ${value} FROM ${NEW_ANNOUNCES} AND ${ofHashes})`;
    await connection.execute({
      sql: `INSERT INTO _announce_slots (infohash, time, origin, announces, fingerprint)
            SELECT infohash, toStartOfHour(time) AS hour, origin, count(), min(${FINGERPRINT}) FROM _sightings FINAL
            WHERE kind = 'announce' AND ${isNew('infohash')} AND ${isNew('toStartOfHour(time)')}
            GROUP BY infohash, hour, origin SETTINGS do_not_merge_across_partitions_select_final = 1`,
      params,
      colocated: true,
    });
    await connection.execute({
      sql: `INSERT INTO _announces (infohash, day, origin, announces, fingerprint)
            SELECT infohash, toDate(time) AS day, origin, sum(announces), min(fingerprint) FROM _announce_slots FINAL
            WHERE ${isNew('infohash')} AND ${isNew('toDate(time)')}
            GROUP BY infohash, day, origin SETTINGS do_not_merge_across_partitions_select_final = 1`,
      params,
      colocated: true,
    });
  }
}
