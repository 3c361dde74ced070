import type { Log } from '../../../base/log.js';
import { selectNumber, selectRows, type Connection } from '../../connection/connection.js';
import { countAnnounces, UNKNOWN_PACKETS } from '../../sightings/counts.js';
import { noteOriginDays, storedOrigin, writerId } from '../../sightings/origins.js';
import { allHashes } from '../../torrents/hash-pages.js';
import { refreshSlice } from '../../torrents/totals.js';
import { deriveAgain } from '../../torrents/write.js';
import { bytesOf, tableUsage } from '../../upkeep/usage.js';
import { hashSlices } from '../hashes.js';
import { messages, sightings } from '../sighting-tables.js';
import { createStatement, insertedColumns } from '../table.js';
import { TABLES } from '../tables.js';
import { requireDisk, runSteps, type Step } from '../upgrade-steps.js';

/** These get new keys or engines, so their rows are moved. Meanwhile the old table's name starts with `_old`. */
const MOVED = ['_sightings', '_messages', '_announce_slots', '_announces', '_seen', '_traffic', '_torrents', '_days'];
/** Nothing tells a crawl's rows from a capture's. No pipeline has these writers, so no retention removes the rows. */
const ORIGIN = 'before-upgrade';
const [ROWS_PER_STEP, TORRENTS_PER_STEP] = [2_000_000, 200_000];
/** What a name that the first release stored takes to read, in rows that are merely moved. */
const NAME_COST = 100;

/** A time as `written`. To the day, it takes no disk. */
const millisecondsOf = (time: string): string => `toUInt64(toDate(least(${time}, now64(6)))) * 86400000`;

export async function rewriteRows(connection: Connection, log: Log): Promise<void> {
  await announce(connection, log);
  const unmoved = await selectRows<{ table: string }>(connection, {
    sql: `SELECT table FROM system.columns WHERE database = currentDatabase() AND table IN {tables:Array(String)}
          GROUP BY table HAVING countIf(name IN ('origin', 'hash_prefix')) = 0`,
    params: { tables: MOVED },
  });
  for (const { table } of unmoved) await connection.execute({ sql: `RENAME TABLE ${table} TO _old${table}` });
  for (const table of TABLES) await connection.execute({ sql: createStatement(table) });
  const old = await selectNumber(connection, {
    sql: 'SELECT count() FROM system.tables WHERE database = currentDatabase() AND name IN {tables:Array(String)}',
    params: { tables: MOVED.map((table) => `_old${table}`) },
  });
  if (old > 0) await runSteps(connection, log, () => new Plan(connection).steps());
  for (const table of MOVED) await connection.execute({ sql: `DROP TABLE IF EXISTS _old${table} SYNC` });
  await connection.execute({ sql: 'DROP TABLE IF EXISTS _upgrade_steps' });
}

/** Raw rows are dropped day by day, and the other old tables at the end. A merge writes a part anew before the old goes. */
async function announce(connection: Connection, log: Log): Promise<void> {
  const usage = await tableUsage(connection);
  const isResumed = usage.some(({ table }) => table === '_upgrade_steps');
  const old = (names: string[]): string[] => names.map((name) => (isResumed ? `_old${name}` : name));
  const largestDay = await selectNumber(connection, {
    sql: `SELECT sum(bytes_on_disk) AS bytes FROM system.parts WHERE database = currentDatabase() AND active
            AND table IN {tables:Array(String)} GROUP BY partition ORDER BY bytes DESC LIMIT 1`,
    params: { tables: old(['_sightings', '_messages']) },
  });
  const kept = ['_torrents', '_seen', '_announces', '_traffic'];
  const unread = await selectNumber(connection, {
    sql: 'SELECT countIf(revision = 0) / greatest(1, count()) FROM _search',
  });
  const moved = isResumed ? bytesOf(usage, [...kept, '_files']) : 0;
  const needed = 3 * (bytesOf(usage, old(kept)) + largestDay + unread * bytesOf(usage, ['_search'])) - moved;
  // A later migration writes `_search` anew. Refusing now leaves a store that the earlier release still opens.
  await requireDisk(connection, log, Math.max(needed, bytesOf(usage, ['_search'])));
}

class Plan {
  private readonly list: Step[] = [];
  private params = { origin: '', uncounted: '' };

  constructor(private readonly connection: Connection) {}

  async steps(): Promise<Step[]> {
    const { connection } = this;
    const origin = async (writer: string): Promise<string> =>
      storedOrigin(await writerId(connection, writer), 'import', ORIGIN);
    this.params = { origin: await origin('\0rows'), uncounted: await origin('\0totals') };
    await this.rawRows();
    this.add('counting announces', '', (await this.count('_old_sightings')) + (await this.count('_sightings')), () =>
      countAnnounces(connection, 0),
    );
    await this.totals();
    await this.torrents();
    this.add('listing origins', '', 0, () => noteOriginDays(connection, 0));
    return this.list;
  }

  private async rawRows(): Promise<void> {
    for (const table of [sightings, messages]) {
      const [{ name, key }, columns] = [table, insertedColumns(table)];
      // As `PacketIds` makes it. The rows of one group may get their numbers in another order, but the same ones.
      const group = [...key.filter((column) => column !== 'id'), 'old.id % 4096'].join(', ');
      const fresh: Record<string, string> = {
        id: `old.id % 4096 + 4096 * (row_number() OVER (PARTITION BY ${group}) - 1)`,
        origin: '{origin:String}',
        written: millisecondsOf('time'),
      };
      const days = await selectRows<{ day: string; rows: number }>(this.connection, {
        sql: `SELECT toDate(time) AS day, count() AS rows FROM _old${name} GROUP BY day ORDER BY day`,
      });
      for (const { day, rows } of days) {
        const slices = hashSlices(rows, ROWS_PER_STEP).map(({ ofHashes }, index, { length }) => {
          const at = (slice: number): string => `toDateTime64('${day}', 6) + ${Math.floor((86_400 * slice) / length)}`;
          return table === sightings ? ofHashes : `time >= ${at(index)} AND time < ${at(index + 1)}`;
        });
        for (const [index, slice] of slices.entries()) {
          this.addSql(`moving the raw rows of ${day}`, `${name} ${slice}`, rows / slices.length, [
            `INSERT INTO ${name} (${columns.join(', ')}) SELECT ${columns.map((column) => fresh[column] ?? column).join(', ')}
             FROM _old${name} AS old FINAL WHERE toDate(time) = '${day}' AND ${slice}`,
            ...(index === slices.length - 1 ? [`ALTER TABLE _old${name} DROP PARTITION '${day}'`] : []),
          ]);
        }
      }
    }
  }

  /** A count that the raw rows don't reach came from a day that retention had dropped, or from another store. */
  private async totals(): Promise<void> {
    const rows = (await this.count('_old_seen')) + (await this.count('_old_announces'));
    for (const { ofHashes } of hashSlices(rows, ROWS_PER_STEP / 2)) {
      const seen = `SELECT infohash, min(first_seen) AS first, max(last_seen) AS last FROM _old_seen WHERE ${ofHashes} GROUP BY infohash`;
      this.addSql('moving the totals', ofHashes, Math.min(rows, ROWS_PER_STEP / 2) * 2, [
        `INSERT INTO _announces (infohash, day, origin, announces, fingerprint)
         SELECT infohash, day, {uncounted:String}, earlier, ${UNKNOWN_PACKETS} + toUnixTimestamp64Micro(first) % ${UNKNOWN_PACKETS} FROM (
           SELECT infohash, day, maxIf(announces, is_old) AS earlier FROM (
             SELECT infohash, day, announces, 1 AS is_old FROM _old_announces WHERE ${ofHashes}
             UNION ALL SELECT infohash, day, announces, 0 FROM _announces WHERE ${ofHashes} AND origin = {origin:String}
           ) GROUP BY infohash, day HAVING earlier > maxIf(announces, NOT is_old)
         ) AS counts LEFT JOIN (${seen}) AS times USING infohash`,
        `INSERT INTO _seen (infohash, origin, first_seen, last_seen, written)
         SELECT infohash, origin, first, last, ${millisecondsOf('last')} FROM (${seen})
         ARRAY JOIN if(infohash IN (SELECT infohash FROM _announces WHERE ${ofHashes} AND origin = {uncounted:String}),
           [{origin:String}, {uncounted:String}], [{origin:String}]) AS origin`,
      ]);
    }
    this.addSql('moving the traffic counts', '', await this.count('_old_traffic'), [
      `INSERT INTO _traffic (minute, observer, method, direction, family, client, by_second, origin)
       SELECT minute, observer, method, direction, family, client, by_second, {origin:String} FROM _old_traffic`,
      `INSERT INTO _origin_days (origin, day, first_seen, last_seen)
       SELECT origin, 0, min(first_seen), max(last_seen) FROM _seen GROUP BY origin`,
    ]);
  }

  private async torrents(): Promise<void> {
    const rows = await this.count('_old_torrents');
    const [slices, unread] = [
      hashSlices(rows, TORRENTS_PER_STEP),
      await this.count('_old_torrents WHERE revision = 0'),
    ];
    this.addSql('changing the search table', '', rows, [
      'ALTER TABLE _swarms ADD COLUMN IF NOT EXISTS written UInt64 CODEC(ZSTD(1))',
      'ALTER TABLE _swarms ADD INDEX IF NOT EXISTS written_index written TYPE minmax GRANULARITY 16',
      'ALTER TABLE _search ADD COLUMN IF NOT EXISTS private Bool CODEC(ZSTD(1))',
      'ALTER TABLE _search MODIFY COLUMN size Nullable(UInt64) CODEC(ZSTD(1))',
      'ALTER TABLE _search MODIFY COLUMN name_tokens CODEC(ZSTD(3))',
      // Revision 1 was that of a row without files.
      'ALTER TABLE _search UPDATE size = NULL WHERE size = 0 AND revision = 1 SETTINGS mutations_sync = 1',
    ]);
    const same = `infohash, infohash_v2, added, name, raw_name, comment, title, stated_content, category, content, year,
      resolution, codec, seasons, episodes, aired, revision`;
    for (const slice of slices) {
      const old = `_old_torrents FINAL WHERE ${slice.ofHashes}`;
      // A torrent that was never sighted came by import, at a time that nothing tells.
      this.addSql('moving the torrents', slice.ofHashes, (6 * rows) / slices.length, [
        `INSERT INTO _files (infohash, revision, paths, sizes) SELECT infohash, revision, paths, sizes FROM ${old} AND file_count > 0`,
        `INSERT INTO _torrents (${same}, size, file_count, version, written)
         SELECT ${same}, if(size = 0 AND file_count = 0, NULL, size), nullIf(file_count, 0), bitShiftLeft(toUInt64(revision), 48),
           if(infohash IN (SELECT infohash FROM _seen WHERE ${slice.ofHashes}), ${millisecondsOf('added')}, ${Date.now()}) FROM ${old}`,
      ]);
      this.add('giving the torrents their totals', slice.ofHashes, (3 * rows) / slices.length, () =>
        refreshSlice(this.connection, slice),
      );
    }
    for (const { ofTorrents } of hashSlices(unread, 20_000)) {
      this.add("reading the torrents' names", ofTorrents, NAME_COST * Math.min(unread, 15_000), async () => {
        // A row that was derived before a cut may still lie beside the one that it replaced.
        const isUnread = `short_hash NOT IN (SELECT short_hash FROM _torrents WHERE ${ofTorrents} AND revision > 0)`;
        for await (const page of allHashes(this.connection, undefined, `${ofTorrents} AND ${isUnread}`)) {
          await deriveAgain(this.connection, page);
        }
      });
    }
    this.add('removing old search rows', '', 10 * unread, async () => {
      const run = (change: string): Promise<void> =>
        this.connection.execute({ sql: `ALTER TABLE _search ${change} SETTINGS mutations_sync = 1` });
      if ((await this.count('_search WHERE revision = 0')) > 0) await run('DELETE WHERE revision = 0');
      // They stood in for the columns that those rows lacked.
      const defaults = await selectRows<{ name: string }>(this.connection, {
        sql: "SELECT name FROM system.columns WHERE database = currentDatabase() AND table = '_search' AND default_kind = 'DEFAULT'",
      });
      if (defaults.length > 0) await run(defaults.map(({ name }) => `MODIFY COLUMN ${name} REMOVE DEFAULT`).join(', '));
      await run('DROP COLUMN IF EXISTS season, DROP COLUMN IF EXISTS episode');
    });
  }

  private count(rows: string): Promise<number> {
    return selectNumber(this.connection, { sql: `SELECT count() FROM ${rows}` });
  }

  private add(task: string, part: string, weight: number, run: Step['run']): void {
    this.list.push({ task, part, weight, run });
  }

  private addSql(task: string, part: string, weight: number, statements: string[]): void {
    this.add(task, part, weight, async () => {
      for (const sql of statements) await this.connection.execute({ sql, params: this.params });
    });
  }
}
