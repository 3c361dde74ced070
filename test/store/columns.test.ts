import fc from 'fast-check';
import { expect, it } from 'vitest';
import { RejectedError } from '../../base/errors.js';
import { LATEST_TIME } from '../../base/time.js';
import { selectRows } from '../../store/connection/connection.js';
import { openStore } from '../../store/open.js';
import { MessageRows } from '../../sinks/clickhouse/tables/messages.js';
import { SightingRows, storeSightings } from '../../sinks/clickhouse/tables/sightings.js';
import { sighting } from '../support/events.js';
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

it.each([{ time: NaN }, { time: -1 }, { id: 0.5 }, { port: 65536 }, { peer: undefined }, { client: 7 }, { added: 1n }])(
  'rejects a sighting with %o',
  (fault) =>
    expect(storeSightings(connection, [{ type: 'sighting', ...sightings[0], ...fault }], true)).rejects.toThrow(
      RejectedError,
    ),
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

it('stores messages whole, though others were refused between them or filled the columns before', async () => {
  const rows = new MessageRows(true);
  for (const message of messages.toReversed()) rows.add(message);
  rows.count = 0;
  const faults = [
    { error_code: -1 },
    { nodes6: [1, 0.5] },
    { to_peer: 'f'.repeat(18) },
    { subnet: undefined },
    { node_id: 'abc' },
    { port: '1' },
    { client: Buffer.from('LT') },
  ];
  for (const [index, message] of messages.entries()) {
    expect(() => rows.add({ ...messages.at(-index), ...faults[index % faults.length] })).toThrow(RejectedError);
    rows.add(message);
  }
  expect(rows.events()).toEqual(messages);
  await rows.insert(connection);
  const hexes = ['target', 'node_id', 'peer', 'subnet', 'to_peer'].map((name) => `lower(hex(${name})) AS ${name}`);
  const lists = ['nodes', 'nodes6'].map((name) => `arrayMap(x -> reinterpretAsUInt32(reverse(x)), ${name}) AS ${name}`);
  const sql = `SELECT * REPLACE (toUnixTimestamp64Micro(time) AS time, ${[...hexes, ...lists].join()}) FROM _messages ORDER BY time`;
  const asRow = ({ kind, round_trip, ...rest }) => ({
    ...rest,
    ...{ type: kind, is_answer: Number(round_trip !== undefined), round_trip: round_trip ?? 0 },
  });
  expect(await selectRows(connection, { sql })).toEqual(messages.map(asRow));
});

it.each([0, 255, 256, 599])('gives back a wrong hex digit in row %i as it came, and inserts nothing', async (row) => {
  const rows = new MessageRows(true);
  // Node reads the last of these as 00.
  for (const fault of [{ peer: `${'f'.repeat(15)}g` }, { target: ' a'.repeat(20) }, { node_id: 'İİ' }]) {
    const events = messages.with(row, { ...messages[row], ...fault });
    rows.count = 0;
    for (const event of events) rows.add(event);
    const refusal = new RejectedError(`"${Object.values(fault)[0]}" can't be stored: it is not hex`);
    await expect(rows.insert({ insert: expect.unreachable })).rejects.toEqual(refusal);
    expect(rows.events()).toEqual(events);
  }
});

it.each([true, false])('counts the bytes that rows take, with senders kept: %s', async (isKept) => {
  const usual = { method: 'ping', client: 'LT', version: '0102' };
  for (const [rows, events] of [
    [new MessageRows(isKept), messages.map((message) => ({ ...message, ...usual }))],
    [new SightingRows(isKept), messages.map(({ id, address }) => sighting(id, { address }))],
  ]) {
    const counted = events.reduce((sum, event) => sum + rows.add(event), 0);
    let sent;
    await rows.insert({ insert: (_table, _names, bytes) => void (sent = bytes.length) });
    // The columns also keep each text's end, and small numbers at full width.
    expect(counted / sent).toBeGreaterThan(1);
    expect(counted / sent).toBeLessThan(1.25);
  }
});

it('gives sightings back as they came, and their senders only where those are kept', () => {
  const events = sightings.filter(({ address }) => address).map((fields) => ({ type: 'sighting', ...fields }));
  for (const isKept of [true, false]) {
    const rows = new SightingRows(isKept);
    for (const event of events) rows.add(event);
    expect(rows.events()).toEqual(
      isKept ? events : events.map((event) => ({ ...event, address: undefined, port: undefined })),
    );
  }
});

it('tells an event with an added field from a plain one, whichever optional fields it has', () => {
  for (const [rows, event, optional] of [
    [new SightingRows(false), { type: 'sighting', ...sightings[0] }, ['address', 'port']],
    [new MessageRows(false), messages[0], ['address', 'port', 'round_trip']],
  ]) {
    for (const absent of ['', ...optional]) {
      const plain = Object.fromEntries(Object.entries(event).filter(([name]) => name !== absent));
      expect([rows.isPlain(plain), rows.isPlain({ ...plain, country: 'SE' })]).toEqual([true, false]);
    }
  }
});
