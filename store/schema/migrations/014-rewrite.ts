import { isDeepStrictEqual } from 'node:util';
import type { Log } from '../../../base/log.js';
import { classify } from '../../../protocols/release-names/classify.js';
import { PROGRAM_EXTENSIONS } from '../../../protocols/release-names/file-kinds.js';
import { REISSUE } from '../../../protocols/release-names/title.js';
import { selectNumber, selectRows, type Connection } from '../../connection/connection.js';
import { allHashes } from '../../torrents/hash-pages.js';
import { latestTorrents, UNDERSTOOD_COLUMNS, type TorrentRow } from '../../torrents/rows.js';
import { storedCopies, withFiles } from '../../torrents/stored.js';
import { deriveAgain } from '../../torrents/write.js';
import { bytesOf, tableUsage } from '../../upkeep/usage.js';
import { hashSlices, type Slice } from '../hashes.js';
import { VALUE_INDEX } from '../search-index.js';
import { createStatement, insertedColumns } from '../table.js';
import { search } from '../torrent-tables.js';
import { requireDisk, runSteps, type Step } from '../upgrade-steps.js';

const ROWS_PER_STEP = 250_000;

export async function rewriteSearch(connection: Connection, log: Log): Promise<void> {
  const run = (sql: string): Promise<void> => connection.execute({ sql });
  const hasTokens = async (table: string): Promise<boolean> => {
    const sql = `SELECT count() FROM system.columns WHERE database = currentDatabase() AND table = '${table}' AND name = 'name_tokens'`;
    return (await selectNumber(connection, { sql })) > 0;
  };
  if (await hasTokens('_search')) {
    await requireDisk(
      connection,
      log,
      bytesOf(await tableUsage(connection), ['_search']),
      'building the new search index',
    );
    await run('RENAME TABLE _search TO _old_search');
  }
  await run(createStatement({ ...search, engine: 'ReplacingMergeTree' }));
  await run(`ALTER TABLE _fields ADD INDEX IF NOT EXISTS ${VALUE_INDEX}`);
  if (await hasTokens('_old_search'))
    await runSteps(connection, log, async () => [...(await moves(connection)), ...(await corrections(connection))]);
  await run('DROP TABLE IF EXISTS _old_search SYNC');
  await run('DROP TABLE IF EXISTS _upgrade_steps');
}

/** By stretches of the key. A dump may give all its rows one time, so the hash is part of each bound. */
async function moves(connection: Connection): Promise<Step[]> {
  const bounds = await selectRows<{ time: string; infohash: string }>(connection, {
    sql: `SELECT toString(added) AS time, infohash FROM (
            SELECT added, infohash FROM _old_search WHERE short_hash % ${ROWS_PER_STEP / 50} = 0) ORDER BY added, infohash`,
  });
  const starts = bounds
    .filter((_, index) => index % 50 === 49)
    .map(({ time, infohash }) => `added > '${time}' OR added = '${time}' AND infohash >= '${infohash}'`);
  const columns = insertedColumns(search).join(', ');
  return ['1', ...starts].map((start, index) => ({
    task: 'building the search index',
    part: start,
    weight: 10,
    run: () =>
      connection.execute({
        sql: `INSERT INTO _search (${columns}) SELECT ${columns} FROM _old_search WHERE (${start}) AND NOT (${starts[index] ?? 0})`,
      }),
  }));
}

async function corrections(connection: Connection): Promise<Step[]> {
  const count = await selectNumber(connection, { sql: 'SELECT count() FROM _old_search' });
  return hashSlices(count, ROWS_PER_STEP).map((slice) => ({
    task: "reading the torrents' names",
    part: slice.ofTorrents,
    weight: 2,
    async run() {
      for await (const page of allHashes(connection, undefined, `${slice.ofTorrents} AND (${mayBeMisread(slice)})`))
        await deriveAgain(connection, await misread(connection, page));
    },
  }));
}

/** Reading every name again would take most of an hour for 5 million. */
function mayBeMisread({ ofHashes }: Slice): string {
  const program = `(?i)\\\\.(?:${PROGRAM_EXTENSIONS.join('|')})$`;
  const listed = `SELECT infohash FROM _files WHERE ${ofHashes} AND arrayExists(path -> match(right(path, 4), '${program}'), paths)`;
  return [
    `match(normalizeUTF8NFKC(name), '(?i)[^\\\\P{Latin}a-z]|s(?:19|20)\\\\d\\\\d|${REISSUE}')`,
    'year IS NOT NULL AND notEmpty(episodes)',
    `category IN ('software', 'other') AND (match(name, '${program}') OR infohash IN (${listed}))`,
  ].join(' OR ');
}

async function misread(connection: Connection, hashes: string[]): Promise<string[]> {
  const rows = await selectRows<TorrentRow>(connection, {
    sql: latestTorrents(['infohash', ...UNDERSTOOD_COLUMNS].join(', ')),
    params: { hashes },
  });
  const stored = new Map(rows.map((row) => [row.infohash, row]));
  const changed: string[] = [];
  for await (const batch of withFiles(connection, [...(await storedCopies(connection, hashes)).values()])) {
    for (const torrent of batch) {
      const [read, row] = [classify(torrent), stored.get(torrent.infohash)];
      if (UNDERSTOOD_COLUMNS.some((column) => !isDeepStrictEqual(read[column], row?.[column])))
        changed.push(torrent.infohash);
    }
  }
  return changed;
}
