import { dhtHashes } from '../../protocols/torrent.js';
import { inQuerySizes, insertRows, selectNumber, selectRows, type Connection } from '../connection/connection.js';

const NAMES_PER_STATEMENT = 100_000;

/** Notes hashes that the store must not take again, each with the rule that selected it. */
export function keepOut(connection: Connection, entries: readonly [hash: string, rule: string][]): Promise<void> {
  return insertRows(connection, '_purged', ['infohash', 'rule'], entries);
}

/** Lets in the hashes that are among `names`, or whose rule is. Without names, all. Gives their number. */
export async function letIn(connection: Connection, names: readonly string[] | undefined): Promise<number> {
  const before = await countPurged(connection);
  const remove = (where: string, params?: { names: string[] }): Promise<void> =>
    connection.execute({ sql: `ALTER TABLE _purged DELETE WHERE ${where} SETTINGS mutations_sync = 1`, params });
  if (!names) await remove('1');
  for (let start = 0; names && start < names.length; start += NAMES_PER_STATEMENT) {
    const some = names.slice(start, start + NAMES_PER_STATEMENT);
    await remove('infohash IN {names:Array(String)} OR rule IN {names:Array(String)}', { names: some });
  }
  return before - (await countPurged(connection));
}

export async function isPurged(connection: Connection, hash: string): Promise<boolean> {
  const sql = 'SELECT count() FROM _purged WHERE infohash = {hash:String}';
  return (await selectNumber(connection, { sql, params: { hash } })) > 0;
}

function countPurged(connection: Connection): Promise<number> {
  return selectNumber(connection, { sql: 'SELECT count() FROM purged' });
}

/** The events that are not about a purged torrent. */
export async function withoutPurged<Event extends object>(
  connection: Connection,
  events: readonly Event[],
): Promise<readonly Event[]> {
  if (!events.some((event) => hashesOf(event).length > 0)) return events;
  const purged = await purgedAmong(connection, () => events.flatMap(hashesOf));
  return purged.size === 0 ? events : events.filter((event) => !hashesOf(event).some((hash) => purged.has(hash)));
}

export async function purgedAmong(connection: Connection, listHashes: () => string[]): Promise<Set<string>> {
  // Most stores have purged nothing, and this is much cheaper than to send the hashes.
  if (!(await selectNumber(connection, { sql: 'SELECT 1 FROM _purged LIMIT 1' }))) return new Set();
  const rows = await inQuerySizes([...new Set(listHashes())], (hashes) =>
    selectRows<{ infohash: string }>(connection, {
      sql: 'SELECT infohash FROM _purged WHERE infohash IN {hashes:Array(String)}',
      params: { hashes },
    }),
  );
  return new Set(rows.map(({ infohash }) => infohash));
}

function hashesOf(event: object): string[] {
  const { type, target, infohash, infohash_v2 } = event as Partial<Record<string, string>>;
  if (type === 'message') return target ? [target] : [];
  return typeof infohash === 'string' ? dhtHashes({ infohash, infohash_v2 }) : [];
}
