import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import bencode from 'bencode';
import { beforeAll, describe, expect, it } from 'vitest';
import { fromJson, toJson } from '../../events/index.js';
import { storeMessages } from '../../sinks/clickhouse/tables/messages.js';
import { selectRows } from '../../store/connection/connection.js';
import { writerId } from '../../store/sightings/origins.js';
import { settle } from '../../store/sightings/settle.js';
import { expireDays } from '../../store/sightings/retention.js';
import { describeWithTshark, play, SAMPLE, tshark } from '../support/captures.js';
import { encode, join, NOON, pcap, query, reply, udp } from '../support/packets.mjs';
import { reportRows } from '../support/reports.js';
import { destination, testStore } from '../support/stored.js';

const [SECOND, MINUTE, HOUR] = [1e6, 60e6, 3600e6];
const idOf = (name) => createHash('sha1').update(String(name)).digest();
const hex = (bytes) => bytes.toString('hex');
const at = (address, port = 6881) => ({ address, port });
const crawler = at('203.0.113.9');
const contacts = (ids) => join(...ids.flatMap((id) => [id, Buffer.alloc(6, 1)]));
const near = (id, bytes, name) => join(id.subarray(0, bytes), idOf(name).subarray(bytes));
const messagesIn = async (records, options) =>
  (await play([pcap(records.toSorted((a, b) => a.time - b.time))], { messages: true, ...options })).events.filter(
    ({ type }) => type === 'message',
  );

let transactions = 0;
/** The crawler asks `node`, which gives `answer` after `delay`, if there is one. */
function exchange(time, node, method, target, answer, delay = 100_000) {
  const t = String(transactions++);
  const body = { id: idOf('crawler'), [method === 'get_peers' ? 'info_hash' : 'target']: target };
  const asked = { time: NOON + time, packet: udp(crawler, node, query(method, body, t)) };
  return answer
    ? [asked, { time: NOON + time + delay, packet: udp(node, crawler, reply(answer, t, 'UT\x37\x10')) }]
    : [asked];
}

describe('message events', () => {
  const [node, target] = [at('198.51.100.7'), idOf('target')];

  it('give a reply the method, target and round trip of its query', async () => {
    const answer = { id: idOf(1), nodes: contacts([idOf(2), idOf(3)]), values: ['sixsix'] };
    const [asked, answered] = await messagesIn(exchange(0, node, 'get_peers', target, answer, 1234));
    expect(asked).toMatchObject({
      kind: 'query',
      method: 'get_peers',
      target: hex(target),
      client: 'LT',
      version: '0200',
      round_trip: undefined,
    });
    expect(answered).toMatchObject({
      kind: 'reply',
      method: 'get_peers',
      target: hex(target),
      round_trip: 1234,
      node_id: hex(idOf(1)),
      peers: 1,
    });
    expect(answered).toMatchObject({
      nodes: [2, 3].map((name) => idOf(name).readUInt32BE()),
      peer: asked.to_peer,
      to_peer: asked.peer,
    });
    expect(fromJson(JSON.parse(JSON.stringify(toJson(answered))))).toEqual({
      ...answered,
      address: undefined,
      port: undefined,
    });
  });

  it('match only the same ports and transaction, once, within 30 seconds', async () => {
    const ask = (time, t) => ({ time: NOON + time, packet: udp(crawler, node, query('ping', {}, t)) });
    const answer = (time, t, from = node) => ({ time: NOON + time, packet: udp(from, crawler, reply({}, t)) });
    const error = { time: NOON + 9, packet: udp(node, crawler, encode({ t: 'ee', y: 'e', e: [203, 'no'] })) };
    const records = [
      ask(0, 'aa'),
      ask(1, 'zz'),
      ask(2, 'ee'),
      answer(3, 'bb'),
      answer(4, 'aa', at(node.address, 1)),
      answer(5, 'aa'),
      answer(6, 'aa'),
      error,
      answer(31 * SECOND, 'zz'),
    ];
    const answers = (await messagesIn(records))
      .slice(3)
      .map(({ method, round_trip, error_code }) => [method, round_trip, error_code]);
    const unmatched = ['', undefined, 0];
    expect(answers).toEqual([unmatched, unmatched, ['ping', 5, 0], unmatched, ['ping', 7, 203], unmatched]);
  });

  it('match a query from before the span', async () => {
    const records = exchange(0, node, 'find_node', target, {}, SECOND);
    expect(await messagesIn(records, { from: '2026-03-01 12:00:00.5' })).toEqual((await messagesIn(records)).slice(1));
  });

  it('hash a subnet as its /24 or /64', async () => {
    const senders = ['10.1.2.3', '10.1.2.200', '10.1.3.3', '2001:db8::1', '2001:db8::1:0:0:2', '2001:db8:0:1::1'];
    const records = senders.map((address, index) => ({
      time: NOON + index,
      packet: udp(at(address), at(address), query('ping', {})),
    }));
    const subnets = (await messagesIn(records)).map(({ subnet }) => subnet);
    expect(subnets.map((subnet) => subnets.indexOf(subnet))).toEqual([0, 0, 2, 3, 3, 5]);
  });
});

describe('stored messages', () => {
  let connection;
  const select = (sql) => selectRows(connection, { sql });
  const report = async (name) => (await reportRows(connection, name)).map(Object.values);
  async function fill(events) {
    await connection.execute({ sql: 'TRUNCATE TABLE _messages' });
    await storeMessages(await destination(connection), events);
  }
  beforeAll(async () => void ({ connection } = await testStore()));

  describeWithTshark('of real clients', () => {
    it('agree with tshark, also when stored twice, and hold no address', async () => {
      const events = (await play([SAMPLE], { messages: true })).events.filter(({ type }) => type === 'message');
      await fill(events);
      await storeMessages(await destination(connection), events);
      // tshark stops reading an error after its text, so the fields are taken from the payloads that it finds.
      const payloads = tshark(SAMPLE, 'bt-dht && !icmp', ['udp.payload']);
      const expected = payloads
        .map(([payload]) => bencode.decode(Buffer.from(payload, 'hex')))
        .map(({ y, a, r }) => [Buffer.from(y).toString(), hex(Buffer.from((a ?? r)?.id ?? [])), '']);
      expect(
        (await select('SELECT left(type, 1), node_id, address FROM dht_messages')).map(Object.values).sort(),
      ).toEqual(expected.sort());
      expect(await select('SELECT count() AS nodes, max(suspect) AS worst FROM dht_nodes')).toEqual([
        { nodes: 32, worst: '' },
      ]);
      for (const sql of readFileSync('docs/cookbook.md', 'utf8').match(
        /(?<=```sql\n)[^`]*dht_(messages|nodes)[^`]+/g,
      )) {
        expect((await select(sql)).length > 0, sql).toBe(!sql.includes("suspect != ''"));
      }
    });
  });

  it('keep the reading of a reply that saw its query', async () => {
    const records = exchange(0, at('198.51.100.7'), 'find_node', idOf('target'), {});
    await fill(await messagesIn(records));
    await storeMessages(await destination(connection), await messagesIn(records.slice(1)));
    expect(await select("SELECT method, round_trip_ms FROM dht_messages WHERE type = 'reply'")).toEqual([
      { method: 'find_node', round_trip_ms: 100 },
    ]);
  });

  it('go with their day under retention, and their nodes with them', async () => {
    await fill(await messagesIn(exchange(0, at('198.51.100.7'), 'ping', idOf(0), { id: idOf(1) })));
    const counts = 'SELECT (SELECT count() FROM dht_messages) AS messages, (SELECT count() FROM dht_nodes) AS nodes';
    await settle(connection, 0);
    const writer = await writerId(connection, 'test');
    // The capture is older than the first cutoff, but it was written after it.
    await expireDays(connection, writer, Date.now() - 3_600_000);
    expect(await select(counts)).toEqual([{ messages: 2, nodes: 2 }]);
    await expireDays(connection, writer, Date.now() + 3_600_000);
    expect(await select(counts)).toEqual([{ messages: 0, nodes: 0 }]);
  });

  it('give round trips, versions, talkers, sessions and churn', async () => {
    const [stayer, visitor, silent] = ['10.0.0.1', '10.0.1.1', '10.0.2.1'].map((address) => at(address));
    const ping = (time, node, answers = true) =>
      exchange(time, node, 'ping', idOf(0), answers && { id: idOf(node.address) }, 50_000);
    const records = [
      ...[0, 20, 40, 60, 80, 100, 120].map((minutes) => ping(minutes * MINUTE, stayer)),
      ...[45 * MINUTE, 47 * MINUTE, 3 * HOUR].map((time) => ping(time, visitor)),
      ...[1, 2, 3, 4, 5, 6].map((seconds) => ping(seconds * SECOND, silent, false)),
    ];
    await fill(
      (await messagesIn(records.flat())).map((event) => ({
        ...event,
        direction: event.kind === 'query' ? 'out' : 'in',
      })),
    );
    expect(await report('round-trips')).toEqual([['ping', 50, 50, 16, 37.5]]);
    expect(await report('versions')).toEqual([['UT 3710', 2, 10]]);
    expect((await report('talkers')).map((row) => row.slice(1))).toEqual(
      [7, 3].map((messages) => [messages, 0, 1, 0, 'UT']),
    );
    expect(await report('sessions')).toEqual([
      ['under 1 minute', 1, 1],
      ['1 to 10 minutes', 1, 0],
      ['1 to 6 hours', 1, 1],
    ]);
    expect((await report('churn')).map((row) => row.slice(1))).toEqual([
      [2, 2, 1],
      [1, 0, 0],
      [1, 0, 1],
      [1, 1, 1],
    ]);
  });

  it('give the size of a network, and the reason for each suspect node', async () => {
    // Three in five answer. Each lookup asks the three nodes that are nearest to its target.
    const nodes = Array.from({ length: 20_000 }, (_, index) => ({
      id: idOf(index),
      ...at(`10.${index >> 8}.${index & 255}.1`),
      answers: index % 5 < 3,
    }));
    const byFirstByte = Array.from({ length: 256 }, (_, byte) => nodes.filter(({ id }) => id[0] === byte));
    const nearest = (target) => {
      const distance = ({ id }) => (id.readInt32BE() ^ target.readInt32BE()) >>> 0;
      return byFirstByte[target[0]].toSorted((a, b) => distance(a) - distance(b)).slice(0, 9);
    };
    const eight = (make) => Array.from({ length: 8 }, (_, index) => make(index));
    const honest = Array.from({ length: 300 }, (_, lookup) => idOf(`target ${lookup}`)).flatMap((target, lookup) =>
      nearest(target)
        .slice(0, 3)
        .flatMap((node) => {
          const named = contacts(nearest(target).flatMap(({ id }) => (id === node.id ? [] : id)));
          const samples = join(...eight((index) => near(node.id, 2, index)));
          return exchange(
            lookup * SECOND,
            node,
            'sample_infohashes',
            target,
            node.answers && { id: node.id, nodes: named, samples },
          );
        }),
    );
    const target = idOf('bait');
    const ask = (address, method, answer) =>
      exchange(transactions, at(address), method, target, { id: idOf(address + transactions), ...answer });
    const dishonest = [
      ask('172.16.1.1', 'find_node', { nodes: contacts(eight((index) => near(target, 5, index))) }),
      ask('172.16.2.1', 'sample_infohashes', { samples: join(...eight(idOf)) }),
      ask('172.16.3.1', 'get_peers', { id: near(target, 15, 'own') }),
      ...[1, 2, 3].map((name) => ask('172.16.4.1', 'find_node', { id: near(target, 4, name) })),
      ...Array.from({ length: 10 }, () => ask('172.16.5.1', 'ping')),
      ...Array.from({ length: 100 }, (_, host) => ask(`172.16.6.${host}`, 'ping')),
      // Neither a few clients behind one router, nor a node that is asked for its own ID, is suspect.
      ...Array.from({ length: 9 }, () => ask('172.16.7.1', 'ping')),
      ask('172.16.8.1', 'find_node', { id: target }),
    ];
    await fill(await messagesIn([...honest, ...dishonest.flat()]));
    expect(await report('suspects')).toEqual([
      ['many IDs in its subnet', 100, 100, 1],
      ['many IDs on its address', 10, 1, 1],
      ['ID follows the target', 4, 2, 2],
      ['invented nodes', 1, 1, 1],
      ['invented samples', 1, 1, 1],
    ]);
    const [[, estimate]] = await report('dht-size');
    expect(Math.abs(estimate / 12_000 - 1)).toBeLessThan(0.1);
  });
});
