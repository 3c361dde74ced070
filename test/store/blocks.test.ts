import { describe, expect, it } from 'vitest';
import { clickhouse } from '../../sinks/clickhouse.js';
import { selectRows } from '../../store/connection/connection.js';
import { Block } from '../../store/schema/insert.js';
import { messages, sightings } from '../../store/schema/sighting-tables.js';
import { rawDays, dropRawRows } from '../../store/sightings/retention.js';
import { keepOut } from '../../store/torrents/purged.js';
import { testRun } from '../support/engine.js';
import { hashOf, sighting, T0 } from '../support/events.js';
import { seeded } from '../support/random.js';
import { writeAll } from '../support/sinks.js';
import { testStore } from '../support/stored.js';

it('reads back each kind of column, and drops rows from all of them', () => {
  const random = seeded(7);
  const below = (most) => Math.floor(random() * most);
  const list = (most, item) => Array.from({ length: below(most) }, item);
  const text = () => list(200, () => ['a', 'é', '夢', '🙂'][below(4)]).join('');
  const hex = (bytes) => hashOf(below(1e9)).slice(0, 2 * bytes);
  for (const [table, makers] of [
    [
      sightings,
      {
        time: () => below(2 ** 53),
        kind: () => 'abc'[below(3)],
        peer: text,
        fields: () => list(3, () => [text(), text()]),
      },
    ],
    [
      messages,
      {
        id: () => below(2 ** 32),
        peers: () => below(2 ** 16),
        sample_bits: () => below(256),
        target: () => hex(20 * below(2)),
        peer: () => hex(8),
        nodes: () => list(9, () => below(2 ** 32)),
      },
    ],
  ]) {
    for (let round = 0; round < 20; round++) {
      const rows = list(30, () => Object.fromEntries(Object.entries(makers).map(([name, make]) => [name, make()])));
      const cells = Object.fromEntries(Object.keys(makers).map((name) => [name, (row) => row[name]]));
      const block = Block.of(table, rows, cells).filter((row) => row % 3 !== round % 4);
      const kept = rows.filter((_, row) => row % 3 !== round % 4);
      for (const name in makers) expect(block.values(name)).toEqual(kept.map(cells[name]));
    }
  }
});

describe('a batch that waits as blocks', () => {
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
