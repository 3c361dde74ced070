// A store as after a long crawl, made in SQL. It has only the tables that a crawl checks hashes against.
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { openStore } from '../../dist/store/open.js';
import { buildModel } from '../mainline/crawl.mjs';
import { settle } from '../search/weir.mjs';
import { scratch, start } from '../support.mjs';

/** A table that is being written to has parts of very different sizes, and each hash is looked for in all of them. */
const PERCENT_IN_PARTS = [
  [0, 80],
  [80, 95],
  [95, 99],
  [99, 100],
];
const FAILED_HASHES = 2_000_000;
const ONE_PART = 'SETTINGS min_insert_block_size_rows = 1e8, min_insert_block_size_bytes = 1e10';

/** Fills `data` with this share of the model's 17 million torrents, and with a day or two of failures. */
export async function fillStore(data, share) {
  const list = join(scratch(), 'hashes');
  const file = openSync(list, 'w');
  await start(await buildModel(), ['-list', String(share)], { stdio: ['ignore', file, 'pipe'] }).ended;
  closeSync(file);
  const connection = await openStore({ data });
  for (const [from, to] of PERCENT_IN_PARTS) {
    await connection.execute({
      sql: `INSERT INTO _torrents (infohash, added, name, size, file_count, category, revision)
            SELECT line, now(), 'Torrent', 1, 1, 'other', 2 FROM file({list:String}, LineAsString)
            WHERE cityHash64(line) % 100 BETWEEN ${from} AND ${to - 1} ${ONE_PART}`,
      params: { list },
    });
  }
  await connection.execute({
    sql: `INSERT INTO _failures SELECT lower(hex(SHA1(toString(number)))), now(), 1, 1 FROM numbers(${FAILED_HASHES})`,
  });
  await settle(connection);
  await connection.close();
}
