import fc from 'fast-check';
import { expect, it } from 'vitest';
import { storeSightings } from '../../sinks/clickhouse/tables/sightings.js';
import { selectRows } from '../../store/connection/connection.js';
import { anchorPaths } from '../../store/connection/embedded/relative-paths.js';
import { Settler } from '../../store/sightings/settle.js';
import { TrustedTime } from '../../store/sightings/trusted-time.js';
import { hashOf, sighting, T0 } from '../support/events.js';
import { destination, testStore } from '../support/stored.js';

const { connection } = await testStore();
const select = (sql) => selectRows(connection, { sql });
const DAY_MS = 86_400_000;

it('counts stay exact through repeats, late rows and a second writer', async () => {
  const writers = [new Settler(connection), new Settler(connection)];
  const minutes = fc.array(fc.integer({ min: 0, max: 200 }), { minLength: 3, maxLength: 12 });
  for (const [index, batch] of fc.sample(minutes, { seed: 1, numRuns: 8 }).entries()) {
    const writer = writers[index % 3 === 2 ? 1 : 0];
    const sightings = batch.map((minute) =>
      sighting(minute, { infohash: hashOf(minute % 4), time: T0 + minute * 60e6 }),
    );
    await writer.track(async (written) => storeSightings(await destination(connection, { written }), sightings));
    await writer.settle();
    expect(await select('SELECT infohash, announces FROM daily_announces ORDER BY ALL')).toEqual(
      await select('SELECT infohash, count() AS announces FROM sightings GROUP BY infohash ORDER BY ALL'),
    );
  }
});

it("retention's time ignores a leap of the clock during a run, and follows it back", async () => {
  const [time, now] = [new TrustedTime(connection, 30_000), Date.now()];
  expect(await time.at(now)).toBe(now);
  expect((await time.at(now + 365 * DAY_MS)) - now).toBe(60_000);
  expect(await time.at(now + 61_000)).toBe(now + 61_000);
});

it.each([
  ["SELECT * FROM file('a.csv')", "SELECT * FROM file('/here/a.csv')"],
  ["select * from FILE ( /* x */ 'it''s.csv', CSV)", "select * from FILE ( /* x */ '/here/it''s.csv', CSV)"],
  ["SELECT 1 INTO OUTFILE '../b'", "SELECT 1 INTO OUTFILE '/here/../b'"],
  ["SELECT * FROM file('/a.csv')", "SELECT * FROM file('/a.csv')"],
  ["SELECT 'file(''a'')' -- file('b')", "SELECT 'file(''a'')' -- file('b')"],
  ['CREATE TABLE file (a UInt8)', 'CREATE TABLE file (a UInt8)'],
])('anchors the paths of %s', (sql, anchored) => expect(anchorPaths(sql, '/here')).toBe(anchored));

it('leaves a statement without a path as it is', () => {
  const piece = fc.constantFrom("'", '"', '`', '\\', '--', '/*', '*/', '\n', '(', ')', ',', ' ', 'files', "'a'", '山');
  const statements = fc.array(piece, { maxLength: 30 }).map((pieces) => pieces.join(''));
  fc.assert(
    fc.property(statements, (sql) => void expect(anchorPaths(sql, '/here')).toBe(sql)),
    { seed: 1 },
  );
});
