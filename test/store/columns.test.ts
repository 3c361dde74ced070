import fc from 'fast-check';
import { expect, it } from 'vitest';
import { RejectedError } from '../../base/errors.js';
import { LATEST_TIME } from '../../base/time.js';
import { selectRows } from '../../store/connection/connection.js';
import { openStore } from '../../store/open.js';
import { storeMessages } from '../../sinks/clickhouse/tables/messages.js';
import { storeSightings } from '../../sinks/clickhouse/tables/sightings.js';
import { atEnd, scratch } from '../support/scratch.js';
import { destination } from '../support/stored.js';

const connection = await openStore({ data: scratch() });
atEnd(() => connection.close());
const to = await destination(connection, { keepAddresses: true });
const named = (events) => events.map((event) => ({ ...event, origin: 'crawl' }));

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
  await storeSightings(to, named(sightings));
  const sql = 'SELECT * EXCEPT (fields, origin, written) REPLACE toUnixTimestamp64Micro(time) AS time FROM _sightings';
  const byIdentity = (a, b) => a.id - b.id || a.time - b.time;
  expect((await selectRows(connection, { sql })).sort(byIdentity)).toEqual(sightings.toSorted(byIdentity));
});

it.each([
  { time: NaN },
  { time: -1 },
  { id: 0.5 },
  { port: 65536 },
  { peer: undefined },
  { client: 7 },
  { added: Symbol() },
])('rejects a sighting with %o', (fault) =>
  expect(storeSightings(to, [{ type: 'sighting', ...sightings[0], ...fault }])).rejects.toThrow(RejectedError),
);

const hex = (bytes) =>
  fc.uint8Array({ minLength: bytes, maxLength: bytes }).map((all) => Buffer.from(all).toString('hex'));
const [id, word] = [fc.oneof(hex(20), fc.constant('')), fc.integer({ min: 0, max: 2 ** 32 - 1 })];
const messages = fc
  .sample(
    fc.record({
      ...{ type: fc.constant('message'), id: word, kind: fc.constantFrom('query', 'reply', 'error'), method: text },
      ...{ target: id, node_id: id, peer: hex(8), subnet: hex(8), to_peer: hex(8), client: text, version: hex(2) },
      ...{ direction: fc.constantFrom('in', 'out', 'unknown'), family: fc.constantFrom('ipv4', 'ipv6') },
      ...{ round_trip: fc.option(word, { nil: undefined }), nodes: fc.array(word), nodes6: fc.array(word) },
      ...{ peers: fc.nat(65535), samples: fc.nat(65535), sample_bits: fc.nat(160), error_code: fc.nat(65535) },
      ...{ address: fc.ipV6(), port: fc.nat(65535) },
    }),
    { seed: 8, numRuns: 600 },
  )
  .map((message, index) => ({ ...message, time: 1e15 + index }));

it('stores messages whole', async () => {
  await storeMessages(to, named(messages));
  const hexes = ['target', 'node_id', 'peer', 'subnet', 'to_peer'].map((name) => `lower(hex(${name})) AS ${name}`);
  const lists = ['nodes', 'nodes6'].map((name) => `arrayMap(x -> reinterpretAsUInt32(reverse(x)), ${name}) AS ${name}`);
  const sql = `SELECT * EXCEPT (origin, written) REPLACE (toUnixTimestamp64Micro(time) AS time, ${[...hexes, ...lists].join()}) FROM _messages ORDER BY time`;
  const asRow = ({ kind, round_trip, ...rest }) => ({
    ...rest,
    ...{ type: kind, is_answer: Number(round_trip !== undefined), round_trip: round_trip ?? 0 },
  });
  expect(await selectRows(connection, { sql })).toEqual(messages.map(asRow));
});

it.each([
  ...[{ error_code: -1 }, { nodes6: [1, 0.5] }, { to_peer: 'f'.repeat(18) }, { subnet: undefined }, { node_id: 'abc' }],
  // Node reads the last of these as 00.
  ...[
    { port: '1' },
    { client: Buffer.from('LT') },
    { peer: `${'f'.repeat(15)}g` },
    { target: ' a' },
    { node_id: 'İİ' },
  ],
])('names the field of a message with %o, and inserts nothing', async (fault) => {
  const events = messages.with(300, { ...messages[300], ...fault });
  await expect(storeMessages({ ...to, connection: { insert: expect.unreachable } }, events)).rejects.toMatchObject({
    name: 'RejectedError',
    message: expect.stringContaining(`"${Object.keys(fault)[0]}"`),
  });
});
