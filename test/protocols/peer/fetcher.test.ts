import { randomBytes } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { systemClock } from '../../../base/clock.js';
import { parseEndpoint } from '../../../protocols/endpoint.js';
import { MetadataFetcher } from '../../../protocols/peer/fetcher.js';
import { encodeUtpPacket, readUtpPacket, RESET, STATE, SYN } from '../../../protocols/peer/utp-packet.js';
import { encodeHandshake } from '../../../protocols/peer/wire.js';
import { parseInfo } from '../../../protocols/torrent.js';
import { VirtualClock } from '../../../base/virtual-clock.js';
import { hashOf } from '../../support/events.js';
import { deadPeer, listen, metadataMessage, seeder, torrentOf } from '../../support/peers.js';
import { atEnd } from '../../support/scratch.js';
import { describeWithLibtorrent, startSwarm } from '../../support/swarm.js';

function newFetcher(options = {}) {
  const limits = { connections: 50, connectMs: 20_000, replyMs: 20_000, maxBytes: 2 ** 25, bytesInFlight: 2 ** 25 };
  const fetcher = new MetadataFetcher({ clock: systemClock, ...limits, ...options });
  atEnd(() => fetcher.close());
  const counts = { dials: 0 };
  const get = (peer, infohash, request = {}) => {
    const { signal } = new AbortController();
    return fetcher.fetch(peer, { infohash, signal, patienceMs: 60_000, onDial: () => counts.dials++, ...request });
  };
  return Object.assign(fetcher, { get, counts });
}

/** One encrypted connection in 256 is dialled twice. */
const COUNTS_DIALS = { retry: 2 };

const small = torrentOf('small');
const large = torrentOf('large', 20);
const hex = (outcome) => outcome.toString('hex');

describe('from bittorrent-protocol', () => {
  it.each([
    ['plainly', {}, 1],
    ['over IPv6', { address: '::1' }, 1],
    ['after a key exchange', { encryption: 1 }, 2],
    ['under RC4', { encryption: 2 }, 2],
  ])('fetches %s, and asks for no content', COUNTS_DIALS, async (_, options, connections) => {
    const peer = await seeder([large], options);
    expect(hex(await newFetcher().get(peer, large.infohash))).toBe(hex(large.info));
    expect(peer).toMatchObject({ connections, received: [] });
    await expect.poll(() => peer.sockets.size).toBe(0);
  });

  it('takes pieces out of order', async () => {
    const peer = await seeder([large], { answer: (piece) => sleep(piece % 2 ? 0 : 20) });
    expect(hex(await newFetcher().get(peer, large.infohash))).toBe(hex(large.info));
  });
});

describe('from a misbehaving peer', () => {
  const data = (piece, bytes) => metadataMessage({ msg_type: 1, piece }, bytes);

  it.each([
    ['other metadata', 'bad hash', { answer: (piece, bytes) => data(piece, randomBytes(bytes.length)) }],
    ['a piece past the end', 'bad reply', { answer: (_, bytes) => data(20, bytes) }],
    ['a short piece', 'bad reply', { answer: (piece, bytes) => data(piece, bytes.subarray(1)) }],
    ['a negative string length', 'bad reply', { answer: () => Buffer.from('l-3:e') }],
    ['a rejection', 'no metadata', { answer: (piece) => metadataMessage({ msg_type: 2, piece }) }],
    ['no size', 'no metadata', { offer: { metadata_size: -1 } }],
    ['a size of 4 GiB', 'too large', { offer: { metadata_size: 2 ** 32 } }],
  ])('%s is "%s", and costs one connection', async (_, failure, options) => {
    const peer = await seeder([large], options);
    expect(await newFetcher().get(peer, large.infohash)).toBe(failure);
    expect(peer.connections).toBe(1);
  });

  it.each([
    ['a web server', 'bad reply', Buffer.from('HTTP/1.1 400 Bad Request\r\n\r\n')],
    ["another torrent's handshake", 'bad reply', encodeHandshake(hashOf(2), Buffer.alloc(20))],
    ['a handshake without extensions', 'no metadata', encodeHandshake(hashOf(1), Buffer.alloc(20)).fill(0, 20, 28)],
  ])('%s is "%s", and costs one connection', async (_, failure, reply) => {
    const peer = await listen((socket) => socket.write(reply));
    expect(await newFetcher().get(peer, hashOf(1))).toBe(failure);
    expect(peer.connections).toBe(1);
  });

  it.each([
    ['a key of zeros', Buffer.alloc(96)],
    ['a key exchange without an end', Buffer.alloc(2000, 7)],
  ])('%s is a bad reply', async (_, reply) => {
    const peer = await listen((socket) => (peer.connections === 1 ? socket.destroy() : socket.write(reply)));
    expect(await newFetcher().get(peer, hashOf(1))).toBe('bad reply');
  });

  it('gives up on a peer that drips, although each piece comes within the time-out', async () => {
    const clock = new VirtualClock();
    const drip = (piece) => sleep(100 * piece).then(() => clock.advance(9000));
    const peer = await seeder([large], { answer: drip });
    expect(await newFetcher({ clock }).get(peer, large.infohash)).toBe('timed out');
    expect(clock.now()).toBeLessThan(8 * 9000);
  });

  it.each([
    [true, 1],
    [false, 0],
  ])('after a peer has hung up on uTP, with every way %s, dials TCP %i times', async (everyWay, connections) => {
    const peer = await seeder([small]);
    const socket = createSocket('udp4').bind(peer.port, peer.address);
    atEnd(() => socket.close());
    socket.on('message', (bytes, from) => {
      const { type, connection, sequence } = readUtpPacket(bytes);
      if (type === RESET) return;
      const fields = { connection, acknowledged: sequence, sentAt: 0, delay: 0, window: 9999, sequence: 1 };
      const answer = encodeUtpPacket({ ...fields, type: type === SYN ? STATE : RESET, payload: Buffer.alloc(0) });
      socket.send(answer, from.port, from.address);
    });
    const fetcher = newFetcher();
    for (let n = 0; n < 5; n++) fetcher.odds.note('tcp', false);
    await fetcher.get(peer, small.infohash, { triesEveryWay: () => everyWay });
    expect([fetcher.counts.dials, peer.connections]).toEqual([2 + connections, connections]);
  });

  it('tries uTP once after a refusal', async () => {
    const fetcher = newFetcher({ connectMs: 500 });
    expect(await fetcher.get(await deadPeer(), hashOf(1))).toBe('refused');
    expect(fetcher.counts.dials).toBe(2);
  });
});

describe('budgets', () => {
  /** Seeders that answer only once `open` is called. */
  async function stalled(torrents, addresses) {
    let open;
    const opened = new Promise((resolve) => (open = resolve));
    const asked = new Set();
    const start = (address) => seeder(torrents, { address, answer: () => (asked.add(address), opened) });
    return { open, asked, peers: await Promise.all(addresses.map(start)) };
  }

  it('keeps to the connections allowed', async () => {
    const { open, asked, peers } = await stalled([small], ['127.0.0.1', '127.0.0.1', '127.0.0.1']);
    const fetcher = newFetcher({ connections: 2 });
    const all = Promise.all(peers.map((peer) => fetcher.get(peer, small.infohash)));
    await expect.poll(() => asked.size).toBe(1);
    expect(fetcher.counts.dials).toBe(2);
    open();
    expect(await all).toEqual([small.info, small.info, small.info]);
    expect(fetcher.openConnections).toBe(0);
  });

  it('opens four connections to one address at most, and stops waiting when patience ends', async () => {
    const { open, peers } = await stalled([small], ['127.0.0.1']);
    const fetcher = newFetcher();
    const all = Promise.all([1, 2, 3, 4, 5].map(() => fetcher.get(peers[0], small.infohash)));
    expect(await fetcher.get(peers[0], small.infohash, { patienceMs: 200 })).toBe('peer busy');
    expect(fetcher.counts.dials).toBe(4);
    open();
    expect(await all).toEqual(Array(5).fill(small.info));
  });

  it('makes large metadata wait for the byte budget, but not small', async () => {
    const { open, asked, peers } = await stalled([large], ['127.0.0.1', '::1']);
    const fetcher = newFetcher({ bytesInFlight: large.info.length });
    const both = Promise.all(peers.map((peer) => fetcher.get(peer, large.infohash)));
    await expect.poll(() => asked.size).toBe(1);
    expect(await fetcher.get(await seeder([small]), small.infohash)).toEqual(small.info);
    expect(asked.size).toBe(1);
    open();
    expect((await both).map(hex)).toEqual([hex(large.info), hex(large.info)]);
  });

  it('closes the connection on abort', async () => {
    const { asked, peers } = await stalled([small], ['127.0.0.1']);
    const abort = new AbortController();
    const fetcher = newFetcher();
    const fetched = fetcher.get(peers[0], small.infohash, { signal: abort.signal });
    await expect.poll(() => asked.size).toBe(1);
    abort.abort();
    await fetched;
    await expect.poll(() => [peers[0].sockets.size, peers[0].connections, fetcher.openConnections]).toEqual([0, 1, 0]);
  });

  it('never dials from another address than the one chosen', async () => {
    const peer = await seeder([small], { address: '::1' });
    expect(await newFetcher({ host: () => '127.0.0.1' }).get(peer, small.infohash)).toBe('unreachable');
    expect(peer.connections).toBe(0);
  });
});

/** Relays UDP to `target` from an IPv6 port, losing, repeating and delaying packets in a fixed pattern. */
async function badNetwork(target) {
  const [near, far] = [createSocket('udp6').bind(0, '::1'), createSocket('udp4').bind(0, '127.0.0.1')];
  await Promise.all([once(near, 'listening'), once(far, 'listening')]);
  const timers = [];
  atEnd(() => (timers.forEach(clearTimeout), near.close(), far.close()));
  const counts = { lost: 0 };
  const spoil = (send, n = 0) => {
    // libtorrent gives up on a packet that is lost three times, so none is lost twice.
    const lost = new Set();
    return (bytes) => {
      const packet = `${bytes[0]} ${bytes.readUInt32BE(16)}`;
      if (n++ % 9 === 0 && !lost.has(packet)) return (lost.add(packet), counts.lost++);
      if (n % 4 === 0) return timers.push(setTimeout(send, 15, bytes));
      if (n % 5 === 0) send(bytes);
      send(bytes);
    };
  };
  let client;
  near.on('message', (_, sender) => (client = sender));
  near.on(
    'message',
    spoil((bytes) => far.send(bytes, target.port, target.address)),
  );
  far.on(
    'message',
    spoil((bytes) => near.send(bytes, client.port, client.address), 1),
  );
  return { address: '::1', port: near.address().port, counts };
}

/** Relays UDP between `target` and one port of ours, and drops what comes from any other. */
async function behindNat(target, openTo) {
  const socket = createSocket('udp4').bind(0, '127.0.0.1');
  await once(socket, 'listening');
  atEnd(() => socket.close());
  socket.on('message', (bytes, { address, port }) => {
    if (address === target.address) socket.send(bytes, openTo, '127.0.0.1');
    else if (port === openTo) socket.send(bytes, target.port, target.address);
  });
  return socket.address();
}

describeWithLibtorrent('from libtorrent', () => {
  const swarmOf = async (options) => {
    const { bootstrap, torrents } = await startSwarm({ nodes: 3, torrents: 6, ...options });
    return { peers: bootstrap.map(parseEndpoint), torrents };
  };

  it.each([
    ['TCP', {}, 1],
    ['encrypted TCP', { encrypt: true }, 2],
    ['TCP, plain after the key exchange', { set: { in_enc_policy: 0, allowed_enc_level: 1 } }, 2],
    ['uTP', { 'utp-only': true }, 3],
    ['encrypted uTP', { 'utp-only': true, encrypt: true }, 4],
  ])('fetches over %s, and goes straight there the next time', COUNTS_DIALS, async (_, options, dialsAtFirst) => {
    const { peers, torrents } = await swarmOf(options);
    const fetcher = newFetcher();
    const nameOf = async (peer, infohash) => parseInfo(await fetcher.get(peer, infohash)).name;
    expect(await nameOf(peers[1], torrents[1].infohash)).toBe(torrents[1].name);
    expect(fetcher.counts.dials).toBe(dialsAtFirst);
    expect(await nameOf(peers[1], torrents[4].infohash)).toBe(torrents[4].name);
    expect(await fetcher.get(peers[1], hashOf(1))).toBe('hung up');
    expect(fetcher.counts.dials).toBe(dialsAtFirst + 2);
    expect(await nameOf(peers[2], torrents[2].infohash_v2.slice(0, 40))).toBe(torrents[2].name);
  });

  it('dials an announcer by uTP from the port that it wrote to, which alone its NAT lets in', async () => {
    const { peers, torrents } = await swarmOf({});
    const node = createSocket('udp4').bind(0, '127.0.0.1');
    await once(node, 'listening');
    atEnd(() => node.close());
    const localPort = node.address().port;
    const announcer = await behindNat(peers[1], localPort);
    const fetcher = newFetcher({ returnPathTo: () => ({ socket: node, localPort, to: announcer }) });
    expect(parseInfo(await fetcher.get(announcer, torrents[1].infohash)).name).toBe(torrents[1].name);
    expect(fetcher.counts.dials).toBe(1);
  });

  it('loses no encrypted fetch to a key that libtorrent mishandles', async () => {
    const { peers, torrents } = await swarmOf({ encrypt: true });
    const fetcher = newFetcher();
    const outcomes = new Set();
    const fetchOften = async ({ infohash }, index) => {
      for (let n = 0; n < 150; n++) outcomes.add(typeof (await fetcher.get(peers[index % 3], infohash)));
    };
    await Promise.all(torrents.map(fetchOften));
    expect([...outcomes]).toEqual(['object']);
  });

  it('fetches over uTP and IPv6 through loss, repeats and reordering', async () => {
    const { peers, torrents } = await swarmOf({});
    const relay = await badNetwork(peers[1]);
    const fetcher = newFetcher();
    expect(parseInfo(await fetcher.get(relay, torrents[1].infohash)).files).toHaveLength(600);
    expect([fetcher.fetched.utp, relay.counts.lost > 2]).toEqual([1, true]);
  });
});
