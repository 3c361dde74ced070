import fc from 'fast-check';
import { expect, it } from 'vitest';
import { RejectedError } from '../../base/errors.js';
import { LATEST_TIME } from '../../base/time.js';
import { selectRows } from '../../store/connection.js';
import { openStore } from '../../store/open.js';
import { storeSightings } from '../../events/tables/sightings.js';
import { atEnd, scratch } from '../support/scratch.js';

const connection = await openStore({ data: scratch() });
atEnd(() => connection.close());

const text = fc.oneof(fc.string(), fc.string({ unit: 'binary' }), fc.string({ minLength: 120, maxLength: 300 }));
const sightings = fc.sample(
  fc.record({
    kind: fc.constant('announce'),
    infohash: text,
    time: fc.oneof(fc.integer({ min: 0, max: 2 ** 34 }), fc.integer({ min: LATEST_TIME - 2 ** 34, max: LATEST_TIME })),
    id: fc.integer({ min: 0, max: 2 ** 32 - 1 }),
    client: text,
    peer: text,
    address: text,
    port: fc.nat(65535),
  }),
  { seed: 7, numRuns: 300 },
);

it('stores any text and number so that ClickHouse reads it back the same', async () => {
  await storeSightings(connection, sightings, true);
  const sql = 'SELECT * EXCEPT fields REPLACE toUnixTimestamp64Micro(time) AS time FROM _sightings';
  const byIdentity = (a, b) => a.id - b.id || a.time - b.time;
  expect((await selectRows(connection, { sql })).sort(byIdentity)).toEqual(sightings.toSorted(byIdentity));
});

it.each([{ time: NaN }, { time: -1 }, { id: 0.5 }, { port: 65536 }, { peer: undefined }, { client: 7 }])(
  'rejects a sighting with %o',
  (fault) => expect(storeSightings(connection, [{ ...sightings[0], ...fault }], true)).rejects.toThrow(RejectedError),
);
