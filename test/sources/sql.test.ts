import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { VirtualClock } from '../../base/virtual-clock.js';
import { rounds } from '../../services/schedule.js';
import { selectRows } from '../../store/connection/connection.js';
import { selectedColumns } from '../../store/select-list.js';
import { hashOf, sighting, T0, torrent } from '../support/events.js';
import { project } from '../support/project.js';
import { describeWithClickHouse, pipelineOf, sharedDatabase } from '../support/servers.js';
import { testStore } from '../support/stored.js';
import { mistakesIn, runStream, startStream } from '../support/streams.js';
import { weir } from '../support/weir.js';

const { data, add, connection } = await testStore();
await add([torrent(1), torrent(2)]);
const ask = (sql, settings, operators) => runStream({ source: { sql }, operators }, { data, ...settings });
const HOUR = 3_600_000;

describe('the sql source', () => {
  it('keeps types, long numbers and times, and a parameter stays a value', async () => {
    const word = "'); DROP TABLE _torrents; --\n{a:b}";
    const query = `-- one row\nSELECT 18446744073709551615 AS id, [1, 2] AS list, {word:String} AS word, NULL AS none,
      toDateTime64('2026-03-01 10:00:00.000001', 6) AS time;`;
    const { events } = await ask({ query, params: { word } });
    expect(events).toMatchObject([
      { time: Date.UTC(2026, 2, 1, 10) * 1000 + 1, fields: { id: 2n ** 64n - 1n, list: [1, 2], word, none: null } },
    ]);
  });

  it('waits for a slow sink, and gives every row in order', async () => {
    let [written, furthestAhead] = [0, 0];
    const write = (rows, { stages }) =>
      (furthestAhead = Math.max(furthestAhead, stages[0].out - (written += rows.length)));
    const run = await ask({ query: "SELECT number AS n, repeat('x', 2000) AS text FROM numbers(40000)" }, { write });
    expect(run.column('n')).toEqual(Array.from({ length: 40_000 }, (_, n) => n));
    expect(furthestAhead).toBeLessThan(15_000);
  });

  it('gives a key once, but again if its row was not stored', async () => {
    const sql = { query: 'SELECT name FROM torrents ORDER BY name', key: ['name'] };
    const write = (_, run) => (run.fail(new Error('lost')), Promise.reject(new Error('lost')));
    expect((await ask(sql, { name: 'key', write })).error.message).toBe('lost');
    expect((await ask(sql, { name: 'key' })).column('name')).toEqual(['torrent 1', 'torrent 2']);
    await add([torrent(3)]);
    expect((await ask(sql, { name: 'key' })).column('name')).toEqual(['torrent 3']);
    expect((await ask({ ...sql, existing: false }, { name: 'other' })).events).toEqual([]);
  });

  it('covers time without gap or overlap, within a run and across runs', async () => {
    await add([0, 1, 2, 3].map((hour) => sighting(hour, { time: T0 + hour * HOUR * 1000 })));
    const sql = {
      query: 'SELECT infohash FROM sightings WHERE time >= {since} AND time < {until} ORDER BY time',
      every: '1h',
    };
    const clock = new VirtualClock(T0 / 1000 + HOUR + 30_000);
    const settings = { data, name: 'span', clock, batch: { batch_rows: 1 } };
    const first = await startStream({ source: { sql } }, settings);
    // The sighting of 30 s ago lies within the lag.
    await expect.poll(() => first.column('infohash')).toEqual([hashOf(0)]);
    await expect.poll(() => (clock.advance(60_000), first.column('infohash')), { interval: 5 }).toContain(hashOf(1));
    first.stop();
    await first.ended;
    const second = await ask({ ...sql, stop_at_end: true }, { name: 'span' });
    expect([...first.column('infohash'), ...second.column('infohash')]).toEqual([0, 1, 2, 3].map(hashOf));
  });

  it('is counted afresh by aggregate in each run, in any order of time', async () => {
    const query = "SELECT toDateTime('2026-03-09') - number * 86400 AS time FROM numbers(300)";
    for (let time = 0; time < 2; time++) {
      const run = await ask({ query }, { name: 'count' }, [{ aggregate: { every: '1d', count: 'n' } }]);
      expect([run.letters, run.column('n')]).toEqual([[], Array(300).fill(1)]);
    }
  });

  it.each([
    [{ query: 'SELECT nmae FROM torrents' }, /s\/sql: .*nmae/],
    [{ query: 'SELECT * FROM torrents LIMIT 0', key: ['infohsh'] }, /key: unknown column "infohsh".*"infohash"/],
    [{ query: 'SELECT 1 FORMAT CSV' }, /must not choose a FORMAT/],
    [{ query: "SELECT unhex('ff') AS bytes" }, /use hex\(\)/],
    [{ query: 'SELECT number FROM numbers(1000001)', key: ['number'] }, /over 1,000,000 rows/],
  ])('ends the run for %j', async (sql, message) => {
    const { error, events } = await ask(sql);
    expect([error.message, events]).toEqual([expect.stringMatching(message), []]);
  });

  it.each([
    [{ query: 'DROP TABLE x' }, 'expected a SELECT'],
    [{ query: 'SELECT {wrod:String}', params: { word: 'a' } }, 'did you mean "word"'],
    [{ query: 'SELECT 1 FROM sightings WHERE time > {since}' }, 'would come twice'],
    [{ query: 'SELECT 1', cron: '9 am' }, 'expected minute, hour'],
    [{ query: 'SELECT 1', cron: '0 9 * * *', timezone: 'Berlin' }, 'no time zone'],
    [{ query: 'SELECT name, count() AS total FROM torrents GROUP BY name' }, 'did you mean "total"'],
  ])('is checked: %j', async (sql, message) => {
    expect(await mistakesIn({ source: { sql }, operators: [{ filter: { where: 'totl > 1' } }] })).toContain(message);
  });
});

describeWithClickHouse('the sql source on a server', () => {
  it('gives a large result whole', async () => {
    const run = await ask(
      { query: 'SELECT number AS n FROM numbers(100000);' },
      { clickhouse: await sharedDatabase() },
    );
    expect([run.events.length, run.column('n').at(-1)]).toEqual([100_000, 99_999]);
  });
});

describe("a query's columns", () => {
  it('are those that ClickHouse gives, or unknown', async () => {
    const item = fc.constantFrom(
      ...['number', '*', 'number + 1', '`number`', 'n.number', "'a, FROM b' AS text", '[1, 2] AS "a list"'],
      ...['(SELECT 1 AS inner) as outer', 'CAST(1 AS UInt8) AS from', '/* a, b */ if(1, 2, 3) AS c -- d, e\n', '2 two'],
    );
    const start = fc.constantFrom('SELECT', 'select distinct', 'WITH w AS (SELECT 1 AS x, 2 AS y) SELECT');
    for (const [words, items] of fc.sample(fc.tuple(start, fc.uniqueArray(item, { minLength: 1, maxLength: 3 })), {
      seed: 3,
      numRuns: 60,
    })) {
      const sql = `${words} ${items.join(', ')} FROM numbers(1) AS n ORDER BY 1`;
      const known = selectedColumns(sql);
      expect(known === undefined).toBe(items.some((one) => /^(\*|number \+|n\.|2 two)/.test(one)));
      if (!known) continue;
      let text = '';
      for await (const chunk of connection.query({ sql, format: 'JSONCompactEachRowWithNames' }))
        text += Buffer.from(chunk);
      expect(known).toEqual(JSON.parse(text.split('\n')[0]));
    }
  });
});

describe('cron', () => {
  it('keeps to local time over a change of the clocks, and makes up for missed times once', async () => {
    const [clock, times, ending] = [new VirtualClock(Date.UTC(2026, 2, 27, 12)), [], new AbortController()];
    const schedule = { cron: '0 9 * * *', timezone: 'Europe/Berlin' };
    void (async () => {
      const due = rounds(schedule, clock, ending.signal, Date.UTC(2026, 2, 20))[Symbol.asyncIterator]();
      while (!(await due.next()).done) times.push(new Date(clock.now()).toISOString().slice(8, 16));
    })();
    while ((await new Promise(setImmediate), times.length < 3)) clock.advance(clock.untilNext());
    ending.abort();
    expect(times).toEqual(['27T12:00', '28T08:00', '29T07:00']);
  });
});

describe('lookup by a query', () => {
  const lookup = {
    query: 'SELECT infohash, size AS bytes, [name] AS names FROM torrents',
    by: ['infohash'],
    refresh: '1s',
  };

  it('adds typed values, and sees the store change', async () => {
    const sql = { query: `SELECT '${hashOf(9).toUpperCase()}' AS infohash`, every: '1s' };
    const run = await startStream({ source: { sql }, operators: [{ lookup }] }, { data });
    await expect.poll(() => run.column('bytes')[0] ?? run.events.length).toBe(1);
    await add([torrent(9)]);
    await expect.poll(() => run.rows().at(-1)).toMatchObject({ bytes: 10, names: ['torrent 9'] });
    run.stop();
    expect((await run.ended).error).toBeUndefined();
  });

  it("reads a table that the pipeline's own sink makes, which is empty in the first run", async () => {
    const stream = {
      source: { sql: { query: "SELECT 'a' AS id" } },
      operators: [
        { lookup: { query: 'SELECT id, runs AS before FROM visits', by: ['id'] } },
        { map: { set: { runs: 'before == null ? 1 : before + 1' } } },
      ],
      sinks: [{ clickhouse: { table: 'visits', key: ['id'], columns: { id: 'String', runs: 'UInt32' } } }],
    };
    // The command wires its stages well before it subscribes to them.
    expect(await weir('run', pipelineOf({ stream }), '--data', data)).toMatchObject({ code: 0 });
    expect((await runStream(stream, { data })).error).toBeUndefined();
    expect(await selectRows(connection, { sql: 'SELECT * FROM visits' })).toEqual([{ id: 'a', runs: 2 }]);
  });

  it("refuses rows that disagree, and a column that would replace an event's own field", async () => {
    const failure = async (query) =>
      (await runStream({ source: 'torrents', operators: [{ lookup: { ...lookup, query } }] }, { data })).error.message;
    expect(await failure("SELECT 'a' AS infohash, number FROM numbers(2)")).toMatch(/rows 1 and 2 differ/);
    expect(await failure('SELECT * FROM files')).toMatch(/already have a "size"/);
  });

  it('is checked, and mocked by its rows', async () => {
    const operators = [{ lookup }, { filter: { where: 'bites > 1' } }];
    expect(await mistakesIn({ source: 'torrents', operators })).toContain('did you mean "bytes"');
    const user = project({
      'p.yaml': JSON.stringify({ streams: { s: { source: 'torrents', operators: [{ lookup }], sinks: ['jsonl'] } } }),
      'p.test.yaml': `tests:
        - input: { s: [{ type: torrent, infohash: ${hashOf(1)} }, { type: torrent }] }
          mock: { s/lookup: [{ type: row, fields: { infohash: ${hashOf(1)}, bytes: 7 } }] }
          expect: { s: [{ bytes: 7 }, { bytes: null }] }`,
    });
    expect(await user.weir('test')).toMatchObject({ code: 0 });
  });
});
