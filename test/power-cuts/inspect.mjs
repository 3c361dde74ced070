// Opens a store after a cut, and prints what it holds: inspect.mjs DATA [CLICKHOUSE_URL].
import { selectRows } from '../../dist/store/connection/connection.js';
import { checkSearchRows } from '../../dist/store/upkeep/doctor/search-rows.js';
import { checkContents, checkSchema } from '../../dist/store/upkeep/doctor/tables.js';
import { brokenParts } from '../../dist/store/upkeep/damage.js';
import { openStore } from '../../dist/store/open.js';
import { settleOthers } from '../../dist/store/sightings/settle.js';
import { VIEWS } from '../format-1/views.mjs';
import { releasedViews } from '../support/formats/views.mjs';

const [data, clickhouse] = process.argv.slice(2);
const connection = await openStore({ data, clickhouse }, { log: { info() {}, warn() {} } });
const select = (sql) => selectRows(connection, { sql });
// The next writer would do this at its start.
await settleOthers(connection, 'all');
const problems = [];
for (const check of [checkSchema, checkContents, checkSearchRows]) {
  problems.push(...(await check(connection, new AbortController().signal)).map(({ problem }) => problem));
}
const torrents = await select(`SELECT infohash, announces, infohash IN (SELECT infohash FROM sightings) AS isSighted,
                                 infohash IN (SELECT infohash FROM _seen) AS isSeen FROM torrents`);
const whole = torrents.filter(({ announces, isSighted, isSeen }) => announces === 1 && isSighted && isSeen);
const hashes = (rows) => rows.map(({ infohash }) => infohash);
const views = data.endsWith('format-1') ? await releasedViews(VIEWS, select) : undefined;
const broken = (await brokenParts(connection)).map(({ table }) => table);
console.log(JSON.stringify({ problems, broken, stored: hashes(torrents), whole: hashes(whole), views }));
await connection.close();
