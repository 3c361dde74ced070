// Ten everyday queries on `torrents`, beside one plain ClickHouse table of the same rows. Each is refused past 300 MB.
// They are timed at rest, and again while a writer settles 15,000 new announces every 10 s.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { selectRows } from '../../dist/store/connection/connection.js';
import { openStore } from '../../dist/store/open.js';
import { insertedColumns } from '../../dist/store/schema/table.js';
import { torrents as table } from '../../dist/store/schema/torrent-tables.js';
import { settle } from '../../dist/store/sightings/settle.js';
import { hashOf, START, torrents } from '../search/corpus.mjs';
import { loadWeir, settle as awaitMerges } from '../search/weir.mjs';
import { median, scratch, sideBySide } from '../support.mjs';

const ORIGINALS = 10_000;
const [ANNOUNCES_A_PASS, PASS_MS] = [15_000, 10_000];
const ONE_HASH = `SELECT * FROM $ WHERE infohash = '${hashOf(7)}'`;
const QUERIES = {
  'one hash': ONE_HASH,
  'any five rows': 'SELECT count() FROM (SELECT * FROM $ LIMIT 5) WHERE NOT ignore(*)',
  'top ten by announces': 'SELECT name, announces FROM $ ORDER BY announces DESC, added LIMIT 10',
  'the newest ten': 'SELECT name, added FROM $ ORDER BY added DESC LIMIT 10',
  'sum by content': 'SELECT content, count(), sum(size) FROM $ GROUP BY content ORDER BY content',
  'added by month': 'SELECT toStartOfMonth(added) AS month, count() FROM $ GROUP BY month ORDER BY month',
  'seen lately': "SELECT count(), sum(announces) FROM $ WHERE last_seen >= '2026-12-01' AND announces > 0",
  'a word in the name': "SELECT count() FROM $ WHERE name ILIKE '%repack%'",
  'films by year':
    "SELECT year, count() FROM $ WHERE content = 'movie' AND resolution = '1080p' GROUP BY year ORDER BY year",
  'size quantiles': 'SELECT category, quantileBFloat16(0.5)(size) FROM $ GROUP BY category ORDER BY category',
};

/** Only `_torrents` is filled, since the queries read no other. One torrent in ten has been announced. */
async function filledStore(count) {
  const data = scratch();
  await loadWeir(
    data,
    torrents(ORIGINALS, () => 1),
  );
  const connection = await openStore({ data });
  const sighted = `if(number % 10, NULL, toDateTime64('2026-11-15', 6) + cityHash64(number) % 2592000)`;
  const made = {
    infohash: 'lower(hex(SHA1(toString(number))))',
    added: `toDateTime64(${START / 1000} + number, 6)`,
    size: 'size + number',
    announces: 'if(number % 10, 0, intDiv(1000000, 1 + cityHash64(number) % 1000000))',
    first_sighted: sighted,
    last_sighted: sighted,
  };
  const columns = insertedColumns(table);
  await connection.execute({
    sql: `INSERT INTO _torrents (${columns}) SELECT ${columns.map((column) => made[column] ?? column)}
          FROM numbers(${ORIGINALS}, ${count - ORIGINALS}) AS copies
          JOIN (SELECT * FROM _torrents) AS originals ON toUInt64(toUnixTimestamp(added) - ${START / 1000}) = number % ${ORIGINALS}`,
  });
  await connection.execute({
    sql: 'CREATE TABLE plain ENGINE = MergeTree ORDER BY infohash AS SELECT * FROM torrents',
  });
  await awaitMerges(connection);
  return connection;
}

async function writeTotals(connection, count, signal, passes) {
  for (let pass = 0; !signal.aborted; pass++) {
    const since = Date.now();
    await connection.execute({
      sql: `INSERT INTO _sightings (kind, infohash, time, id, written)
            SELECT 'announce', lower(hex(SHA1(toString(cityHash64(number, ${pass}) % ${count})))), now64(6), number, ${since}
            FROM numbers(${ANNOUNCES_A_PASS})`,
    });
    await settle(connection, since);
    passes.push((Date.now() - since) / 1000);
    await sleep(PASS_MS, undefined, { signal }).catch(() => undefined);
  }
}

async function measure(count) {
  const connection = await filledStore(count);
  const ask = (query, from) =>
    selectRows(connection, {
      sql: `${query.replace('$', from)} SETTINGS max_memory_usage = 300000000, use_query_condition_cache = 0`,
      interactive: true,
    });
  const ms = async (query, from, began = performance.now()) => (await ask(query, from), performance.now() - began);
  const rows = [];
  async function timeAll(when) {
    for (const [name, query] of Object.entries(QUERIES)) {
      const times = await sideBySide(5, { weir: () => ms(query, 'torrents'), other: () => ms(query, 'plain') });
      const what = `ms at ${count.toLocaleString('en')}, ${when}: ${name}`;
      rows.push(
        query === ONE_HASH ? { what, weir: times.weir, atMost: 50 } : { what, ...times, beside: 'plain', atMost: 10 },
      );
    }
  }
  for (const query of Object.values(QUERIES)) assert.deepEqual(await ask(query, 'torrents'), await ask(query, 'plain'));
  await timeAll('at rest');
  const [stop, passes] = [new AbortController(), []];
  const writing = writeTotals(connection, count, stop.signal, passes);
  while (passes.length < 2) await Promise.race([writing, sleep(100)]);
  await timeAll('while written');
  stop.abort();
  await writing;
  await connection.close();
  return [
    ...rows,
    { what: `seconds to settle ${ANNOUNCES_A_PASS.toLocaleString('en')} scattered announces`, weir: median(passes) },
  ];
}

/** WEIR_BENCH_TORRENTS names one size in place of the usual ones. */
export default async function ({ full }) {
  const usual = full ? [2_000_000, 20_000_000] : [300_000];
  const rows = [];
  for (const count of process.env.WEIR_BENCH_TORRENTS ? [Number(process.env.WEIR_BENCH_TORRENTS)] : usual) {
    rows.push(...(await measure(count)));
  }
  return rows;
}
