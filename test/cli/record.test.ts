import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { describeWithTshark, play, tshark } from '../support/captures.js';
import { query } from '../support/packets.mjs';
import { atEnd, scratch } from '../support/scratch.js';
import { describeWithLibtorrent, startSwarm } from '../support/swarm.js';
import { viewsOf } from '../support/views.js';
import { fileWith, set, sql, start, weir } from '../support/weir.js';

const PRIVATE = { host: '127.0.0.1', port: 0, nodes: 2, allow_private: true, bootstrap: '' };
const PATIENT = { timeout: 50_000, interval: 1000 };
const REFUSED = 'a hash with no token';

async function udpSocket() {
  const socket = createSocket('udp4').bind(0, '127.0.0.1');
  atEnd(() => socket.close());
  await once(socket, 'listening');
  return socket;
}

describeWithLibtorrent('a recording of a crawl among libtorrent nodes', () => {
  const [data, recording] = [scratch(), join(scratch(), 'run.pcapng')];
  let live;

  beforeAll(async () => {
    const swarm = await startSwarm({ nodes: 8, torrents: 6, interval: 5 });
    // As a bootstrap node it learns the crawler's port. Of more than eight, it might not be asked.
    const probe = await udpSocket();
    const bootstrap = [`127.0.0.1:${probe.address().port}`, ...swarm.bootstrap.slice(0, 4)].join();
    const crawl = start([
      'run',
      'dht',
      ...set({ ...PRIVATE, bootstrap, messages: true }),
      '--record',
      recording,
      '--data',
      data,
    ]);
    const [, crawler] = await once(probe, 'message');
    const send = (datagram) => probe.send(datagram, crawler.port, crawler.address);
    send(query('announce_peer', { info_hash: REFUSED, port: 6881, token: 'guessed' }));
    send(query('get_peers', { info_hash: 'a hash that is asked' }));
    send(Buffer.from('d1:junk'));
    await vi.waitFor(async () => expect(await sql(data, 'SELECT name FROM torrents')).toHaveLength(6), PATIENT);
    expect((await crawl.stop()).code).toBe(0);
    await swarm.stop();
    live = await viewsOf(data);
  });

  it('replays into an empty store with every column the same', async () => {
    const empty = scratch();
    expect(await weir('replay', recording, ...set({ messages: true }), '--data', empty)).toMatchObject({ code: 0 });
    expect(await viewsOf(empty)).toEqual(live);
    const hashes = live.sightings.map(({ infohash }) => Buffer.from(infohash, 'hex').toString());
    expect(hashes).toContain('a hash that is asked');
    expect(hashes).not.toContain(REFUSED);
    expect(live.dht_messages.length).toBe(live.dht_traffic.reduce((sum, { messages }) => sum + messages, 0));
    expect(live.dht_messages.some(({ round_trip_ms }) => round_trip_ms > 0)).toBe(true);
    expect(new Set(live.dht_traffic.map(({ direction }) => direction))).toEqual(new Set(['in', 'out']));
  });

  it('changes nothing in the store of its own run', async () => {
    expect(await weir('replay', recording, ...set({ messages: true }), '--data', data)).toMatchObject({ code: 0 });
    expect(await viewsOf(data)).toEqual(live);
  });

  it('gives the same through the live pipeline, with --pipeline', async () => {
    const empty = scratch();
    const args = ['--pipeline', 'dht', ...set({ ...PRIVATE, messages: true }), '--data', empty];
    expect(await weir('replay', recording, ...args)).toMatchObject({ code: 0 });
    expect(await viewsOf(empty)).toEqual(live);
  });

  it('is for its owner only, and leaves the secret key out', () => {
    expect(statSync(recording).mode & 0o777).toBe(0o600);
    expect(readFileSync(recording).includes(readFileSync(join(data, 'peer-key')))).toBe(false);
  });

  it('still replays when its end is lost', async () => {
    const { sightings, log, failed } = await play([readFileSync(recording).subarray(0, -10)]);
    expect(failed).toBe(0);
    expect(log).toMatch('is truncated');
    expect(sightings.length).toBeGreaterThan(0);
  });

  describeWithTshark('in tshark', () => {
    it('is all DHT, with directions, refusals and right checksums', () => {
      const checks = [
        '-o',
        'ip.check_checksum:TRUE',
        '-o',
        'udp.check_checksum:TRUE',
        '-d',
        'udp.port==1024-65535,bt-dht',
      ];
      const sound = 'bt-dht && !_ws.malformed && ip.checksum.status == 1 && udp.checksum.status == 1';
      const rows = tshark(recording, sound, ['frame.packet_flags_direction', 'frame.comment'], ...checks);
      const total = (wanted) =>
        live.dht_traffic.reduce((sum, { direction, messages }) => sum + (direction === wanted ? messages : 0), 0);
      const flagged = (flag) => rows.filter(([direction]) => Number(direction) === flag).length;
      expect([flagged(1), flagged(2)]).toEqual([total('in'), total('out')]);
      expect(rows.filter(([, comment]) => comment.startsWith('refused'))).toHaveLength(1);
    });
  });
});

describe('weir run --record', () => {
  it('never overwrites a file', async () => {
    const path = fileWith('old.pcapng', 'precious');
    const { code, err } = await weir('run', 'dht', ...set(PRIVATE), '--record', path, '--data', scratch());
    expect([code, readFileSync(path, 'utf8')]).toEqual([2, 'precious']);
    expect(err).toMatch('old.pcapng exists');
  });

  it('leaves no file behind when the run cannot start', async () => {
    const [path, taken] = [join(scratch(), 'run.pcapng'), await udpSocket()];
    const params = set({ ...PRIVATE, nodes: 1, port: taken.address().port });
    expect((await weir('run', 'dht', ...params, '--record', path, '--data', scratch())).code).not.toBe(0);
    expect(existsSync(path)).toBe(false);
  });
});
