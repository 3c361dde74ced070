import { once } from 'node:events';
import { promisify } from 'node:util';
import Client from 'bittorrent-dht';
import { take } from 'rxjs';
import { expect, it } from 'vitest';
import { compact, fakeNode, idOf, newAddress, startSource, text } from '../support/krpc.js';
import { atEnd } from '../support/scratch.js';

const info_hash = idOf('torrent');
const hex = info_hash.toString('hex');
const kindsOf = ({ events }) => events.map(({ kind }) => kind);

it('echoes any transaction id, and tells the asker its address', async () => {
  const [weir, asker] = [await startSource(), await fakeNode()];
  const t = Buffer.from([0, 255, 128, 101]);
  const answer = await asker.ask(weir, 'ping', {}, { t });
  expect([answer.t, answer.r.id, answer.ip].map(text)).toEqual(
    [t, weir.nodes[0].table.id, compact({ ...asker, id: undefined })].map(text),
  );
});

it.each([
  ['ping', { id: 'short' }, 203],
  ['find_node', {}, 203],
  ['get_peers', { info_hash: 'short' }, 203],
  ['sample_infohashes', {}, 203],
  ['announce_peer', { info_hash, port: 9 }, 203],
  ['announce_peer', { info_hash, port: 9, token: 'abcd' }, 203],
  ['vote', {}, 204],
])('refuses %s %j with error %i, and sees nothing in it', async (method, body, code) => {
  const [weir, asker] = [await startSource(), await fakeNode()];
  expect((await asker.ask(weir, method, body)).e[0]).toBe(code);
  expect(weir.events).toEqual([]);
});

it('stores an announce that has its token, and gives it out in get_peers and samples', async () => {
  const [weir, peer, other] = [await startSource(), await fakeNode(), await fakeNode()];
  const { token } = (await peer.ask(weir, 'get_peers', { info_hash })).r;
  expect((await other.ask(weir, 'announce_peer', { info_hash, token, port: 9 })).e[0]).toBe(203);
  expect((await peer.ask(weir, 'announce_peer', { info_hash, token, port: 70_000 })).e[0]).toBe(203);
  await peer.ask(weir, 'announce_peer', { info_hash, token, port: 9 });
  await peer.ask(weir, 'announce_peer', { info_hash, token, port: 9, implied_port: 1 });

  const { values } = (await other.ask(weir, 'get_peers', { info_hash })).r;
  expect(values.map(text)).toEqual([peer.port, 9].map((port) => text(compact({ address: peer.address, port }))));
  const { samples, num, interval } = (await other.ask(weir, 'sample_infohashes', { target: info_hash })).r;
  expect([text(samples), num, interval]).toEqual([text(info_hash), 1, 60]);
  expect(kindsOf(weir)).toEqual(['get_peers', 'announce', 'announce', 'get_peers']);
  expect(weir.events[1]).toMatchObject({ infohash: hex, address: peer.address, port: 9 });
  expect(weir.events.every(({ time }, n, all) => Number.isInteger(time) && (n === 0 || time > all[n - 1].time))).toBe(
    true,
  );
});

it('names only nodes that have answered it, and never checks on a read-only one', async () => {
  const weir = await startSource();
  const [readOnly, silent, alive] = [
    await fakeNode({ respond: () => ({}) }),
    await fakeNode(),
    await fakeNode({ respond: () => ({}) }),
  ];
  await readOnly.ask(weir, 'ping', {}, { ro: 1 });
  for (const node of [silent, alive]) await node.ask(weir, 'ping');
  await expect.poll(() => weir.gauge('table')).toBe(1);
  expect(text((await silent.ask(weir, 'find_node', { target: silent.id })).r.nodes)).toBe(text(compact(alive)));
  expect([readOnly.heard.length, silent.heard.length, weir.gauge('reachable')]).toEqual([0, 1, 'yes']);
});

it('survives malformed datagrams, and takes no samples that it did not ask for', async () => {
  const [weir, asker] = [await startSource(), await fakeNode()];
  const junk = [
    'l-3:e',
    'd1:a-6:e',
    '',
    'd',
    'l'.repeat(1400),
    'd1:a99999999999:e',
    `d1:q4:ping1:t999:${'t'.repeat(999)}1:y1:qe`,
  ];
  for (const datagram of junk) asker.send(weir, Buffer.from(datagram));
  asker.send(weir, { t: 'abcd', y: 'r', r: { id: asker.id, samples: info_hash } });
  expect((await asker.ask(weir, 'ping')).r).toBeDefined();
  expect([Object.fromEntries(weir.stage.drops), weir.events]).toEqual([{ malformed: 7, 'late or unasked': 1 }, []]);
});

it('is of no use as a reflector: all nodes together answer one address only a few times', async () => {
  const [weir, victim] = [await startSource({ nodes: 4 }), await fakeNode()];
  for (let n = 0; n < 200; n++) victim.ask(weir.nodes[n % 4].endpoint, 'get_peers', { info_hash });
  await expect.poll(() => victim.answers.length + weir.stage.dropped).toBe(200);
  expect(victim.answers.length).toBeLessThan(45);
  expect(weir.events, 'an unanswered query is still seen').toHaveLength(200);
});

it.each([
  [{ allow_private: false }, 'private asker'],
  [{ read_only: true }, 'read-only'],
])('with %j sends a loopback asker nothing', async (options, reason) => {
  const [weir, asker] = [await startSource(options), await fakeNode()];
  asker.ask(weir, 'get_peers', { info_hash });
  await expect.poll(() => weir.stage.drops.get(reason)).toBe(1);
  expect([asker.answers, asker.heard, kindsOf(weir)]).toEqual([[], [], ['get_peers']]);
});

it('with neighbour IDs shows each node one ID, close to its own, in answers and queries alike', async () => {
  const weir = await startSource({ ids: 'neighbour' });
  for (const asker of [await fakeNode({ respond: () => ({}) }), await fakeNode({ respond: () => ({}) })]) {
    const answers = [await asker.ask(weir, 'ping'), await asker.ask(weir, 'get_peers', { info_hash })];
    await expect.poll(() => asker.heard.length).toBeGreaterThan(1);
    const shown = new Set([...answers.map(({ r }) => r.id), ...asker.heard.map(({ a }) => a.id)].map(text));
    expect([...shown]).toEqual([text(asker.id).slice(0, 10) + text(weir.nodes[0].table.id).slice(10)]);
  }
});

it('neither answers nor sees its own queries', async () => {
  const [weir, mirror] = [await startSource(), await fakeNode()];
  mirror.ask(weir, 'get_peers', { info_hash, id: weir.nodes[0].table.id });
  await expect.poll(() => weir.stage.drops.get('own query')).toBe(1);
  expect([mirror.answers, weir.events]).toEqual([[], []]);
});

it('ends cleanly when a subscriber leaves at the first sighting', async () => {
  const [weir, asker] = [await startSource({}, {}, take(1)), await fakeNode()];
  asker.ask(weir, 'get_peers', { info_hash });
  await expect.poll(() => weir.dht.closed.aborted).toBe(true);
  expect([kindsOf(weir), weir.run.hasFailed]).toEqual([['get_peers'], false]);
});

it('lets two bittorrent-dht clients find each other through it', async () => {
  const weir = await startSource();
  const join = async () => {
    const [client, address] = [new Client({ bootstrap: false }), newAddress()];
    atEnd(() => promisify(client.destroy).call(client));
    client.listen(0, address);
    await once(client, 'listening');
    client.addNode({ host: weir.address, port: weir.port });
    await once(client, 'node');
    return { client, address };
  };
  const seeder = await join();
  await promisify(seeder.client.announce).call(seeder.client, hex, 4242);
  const { client } = await join();
  client.lookup(hex);
  const [peer] = await once(client, 'peer');
  expect(peer).toEqual({ host: seeder.address, port: 4242 });
  expect(kindsOf(weir)).toContain('announce');
  await expect.poll(() => weir.gauge('table')).toBe(2);
});
