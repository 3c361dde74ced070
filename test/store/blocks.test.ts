import fc from 'fast-check';
import { afterEach, describe, expect, it } from 'vitest';
import { clickhouse } from '../../sinks/clickhouse.js';
import { selectRows } from '../../store/connection/connection.js';
import { Block } from '../../store/schema/insert.js';
import { messages, sightings } from '../../store/schema/sighting-tables.js';
import { rawDays, dropRawRows } from '../../store/sightings/retention.js';
import { keepOut } from '../../store/torrents/purged.js';
import { testRun } from '../support/engine.js';
import { hashOf, sighting, T0 } from '../support/events.js';
import { cleanUp } from '../support/scratch.js';
import { writeAll } from '../support/sinks.js';
import { testStore } from '../support/stored.js';

const text = fc.string({ unit: 'grapheme', maxLength: 200, size: 'max' });
const hex = (bytes) => fc.nat().map((n) => hashOf(n).slice(0, 2 * bytes));
const below = (bits) => fc.maxSafeNat().map((n) => n % 2 ** bits);

it.each([
  [
    sightings,
    {
      time: below(53),
      kind: fc.constantFrom('a', 'b'),
      peer: text,
      fields: fc.array(fc.tuple(text, text), { maxLength: 2 }),
    },
  ],
  [
    messages,
    {
      id: below(32),
      peers: below(16),
      sample_bits: below(8),
      target: fc.oneof(hex(0), hex(20)),
      peer: hex(8),
      nodes: fc.array(below(32)),
    },
  ],
])('drops rows from each kind of column, and reads back the others (%#)', (table, columns) => {
  const cells = Object.fromEntries(Object.keys(columns).map((name) => [name, (row) => row[name]]));
  const rows = fc.array(fc.record({ ...columns, isKept: fc.boolean() }));
  fc.assert(
    fc.property(rows, (given) => {
      const block = Block.of(table, given, cells).filter((row) => given[row].isKept);
      const kept = given.filter(({ isKept }) => isKept);
      for (const name in columns) expect(block.values(name)).toEqual(kept.map(cells[name]));
    }),
    { seed: 7, numRuns: 40 },
  );
});

describe('a batch that waits as blocks', () => {
  // A process holds one embedded store at a time.
  afterEach(cleanUp);

  const message = (n) => ({
    ...{ type: 'message', time: T0 + n, id: n % 4096, kind: 'query', method: 'get_peers', target: hashOf(n % 10) },
    ...{ direction: 'in', family: 'ipv4', node_id: hashOf(n), client: '', version: '', nodes: [n], nodes6: [] },
    ...{ peer: '0'.repeat(16), subnet: '0'.repeat(16), to_peer: '0'.repeat(16) },
    ...{ peers: 0, samples: 0, sample_bits: 0, error_code: 0 },
  });
  const many = (make) => Array.from({ length: 2000 }, (_, n) => make(n));
  const write = async (data, events) => {
    const run = testRun({ data });
    await writeAll(clickhouse(), events, run);
    const sink = run.stages.find(({ role }) => role === 'sink');
    return { out: sink.out, failed: sink.failed, drops: Object.fromEntries(sink.drops) };
  };

  it('loses its purged rows and its bad event, and keeps added fields', async () => {
    const { data, connection } = await testStore();
    await keepOut(connection, [[hashOf(3), 'rule']]);
    const special = { 700: { tag: 'x' }, 1800: { id: -1 } };
    const events = many((n) => [sighting(n, { infohash: hashOf(n % 10), ...special[n] }), message(n)]).flat();
    expect(await write(data, events)).toEqual({ out: 3599, failed: 1, drops: { purged: 400 } });
    const sql = `SELECT count() AS rows, uniqExact(infohash) AS hashes, countIf(fields['tag'] = 'x') AS tagged,
      (SELECT countIf(reinterpretAsUInt32(reverse(nodes[1])) = toUnixTimestamp64Micro(time) - ${T0})
       FROM _messages) AS messages FROM _sightings`;
    expect(await selectRows(connection, { sql })).toEqual([{ rows: 1799, hashes: 9, tagged: 1, messages: 1800 }]);
  });

  it('loses the sightings of a day that retention has closed', async () => {
    const { data, connection } = await testStore();
    await write(data, [sighting(0)]);
    await dropRawRows(connection, await rawDays(connection, '1', {}));
    const events = many((n) => sighting(n, { time: T0 + n + (n % 4 ? 86_400e6 : 0) }));
    expect(await write(data, events)).toEqual({ out: 1500, failed: 0, drops: { 'day closed by retention': 500 } });
    const sql = 'SELECT toDate(time) AS day, count() AS rows FROM sightings GROUP BY day';
    expect(await selectRows(connection, { sql })).toEqual([{ day: '2026-01-02', rows: 1500 }]);
  });
});
