import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { describeWithTshark, play, SAMPLE, tshark } from '../support/captures.js';
import * as build from '../support/packets.mjs';
import { scratch } from '../support/scratch.js';

const sample = gunzipSync(readFileSync(SAMPLE));
const [a, b] = ['198.51.100.7', '203.0.113.9'].map((address) => ({ address, port: 6881 }));
const ask = (index) => build.udp(a, b, build.query('get_peers', { info_hash: String(index).padStart(20) }));
const asks = build.timed([0, 1, 2, 3].map(ask));
const whole = await play([SAMPLE]);

describeWithTshark('the sample capture of real clients', () => {
  it('gives the queries that tshark finds, at the same microseconds', () => {
    const rows = tshark(SAMPLE, 'bt-dht && !icmp', ['frame.time_epoch', 'bt-dht.bencoded.string']);
    const queries = rows.flatMap(([time, strings]) => {
      const [, infohash, method] = /info_hash,(\w{40}),.*\bq,(get_peers|announce)/.exec(strings) ?? [];
      return method ? [`${time.replace('.', '').slice(0, -3)} ${method} ${infohash}`] : [];
    });
    const found = whole.sightings.filter(({ kind }) => kind !== 'sample');
    expect(queries).toHaveLength(1353);
    expect(found.map(({ time, kind, infohash }) => `${time} ${kind} ${infohash}`)).toEqual(queries);
    expect(whole.traffic.reduce((sum, { messages }) => sum + messages, 0)).toBe(rows.length);
  });

  it('gives the same after editcap has split it and mergecap has joined the parts', async () => {
    const [first, second, merged] = [0, 1, 2].map(() => join(scratch(), basename(SAMPLE)));
    execFileSync('editcap', ['-F', 'nsecpcap', '-r', SAMPLE, first, '1-1200']);
    execFileSync('editcap', ['-F', 'pcapng', SAMPLE, second, '1-1200']);
    execFileSync('mergecap', ['-a', '-I', 'none', '-w', merged, first, second]);
    expect((await play([merged])).events).toEqual(whole.events);
    const { sightings, torrents, traffic } = await play([first, second]);
    expect({ sightings, torrents }).toEqual({ sightings: whole.sightings, torrents: whole.torrents });
    expect(traffic).toEqual([...(await play([first])).traffic, ...(await play([second])).traffic]);
  });
});

describe('the capture source', () => {
  it('accounts for every packet and stream', () => {
    expect(whole.log).toMatch(/3,647 packets from .*: 2,748 DHT, 627 peer traffic, 272 other, 0 malformed\n/);
    expect(whole.log).toMatch('37 TCP streams: 30 read, 7 unreadable');
    expect(whole.log).not.toMatch(/truncated/i);
    expect(whole.torrents).toHaveLength(28);
  });

  it('gives only sightings unless asked for more', async () => {
    expect((await play([SAMPLE], { torrents: false, traffic: false })).events).toEqual(whole.sightings);
  });

  it('waits at a set speed, and gives the same events', async () => {
    const started = Date.now();
    const { events } = await play([SAMPLE], { speed: 100 });
    expect(Date.now() - started).toBeGreaterThanOrEqual(320);
    expect(events).toEqual(whole.events);
  });

  it('splits at any moment into two spans that add up to the whole', async () => {
    const moment = '2026-12-25T15:23:20.5';
    const [early, late] = [await play([SAMPLE], { to: moment }), await play([SAMPLE], { from: moment })];
    expect(early.sightings.length * late.sightings.length).toBeGreaterThan(0);
    expect([...early.sightings, ...late.sightings]).toHaveLength(whole.sightings.length);
    const hashes = (...results) => new Set(results.flatMap(({ torrents }) => torrents.map(({ infohash }) => infohash)));
    expect(hashes(early, late)).toEqual(hashes(whole));
    const shares = /(\S+) DHT, (\S+) peer traffic, (\S+) other, (\S+) malformed, (\S+) outside/.exec(late.log).slice(1);
    expect(shares.reduce((sum, share) => sum + Number(share.replace(',', '')), 0)).toBe(3647);
  });

  it('includes the start of a span and leaves out its end', async () => {
    const span = { from: '2026-03-01 12:00:00.001001', to: '2026-03-01 12:00:00.003003' };
    const { sightings } = await play([build.pcap(asks)], span);
    expect(sightings.map(({ time }) => time - build.NOON)).toEqual([1001, 2002]);
    expect((await play([build.pcap(asks)], { from: '2027-01-01' })).log).toMatch('no packet lies in the span');
  });

  it.each([
    ['a plain file', build.pcap(asks).subarray(0, -5), 3],
    ['a cut file that was then zipped', gzipSync(build.pcapng(asks).subarray(0, -5)), 3],
    ['a gzip file without its last bytes', gzipSync(build.pcap(asks)).subarray(0, -5), 4],
    ['half a header', sample.subarray(0, 12), 0],
  ])('warns that %s is truncated, and does not fail', async (_, file, packets) => {
    const { sightings, log, failed } = await play([file]);
    expect([sightings.length, failed]).toEqual([packets, 0]);
    expect(log).toMatch(`input.pcap is truncated: it breaks off after ${packets} whole packets`);
  });

  it('warns of packets that the snap length cut, with their count', async () => {
    const { sightings, log, failed } = await play([build.pcap(asks, { snap: 96 })]);
    expect([sightings.length, failed]).toEqual([0, 0]);
    expect(log).toMatch('input.pcap: 4 packets truncated by the snap length');
  });

  const radio = { type: 127, wrap: (packet) => packet };
  it.each([
    [Buffer.from('{"files": []}'), 'input.pcap: it is not a capture'],
    [gzipSync('text'), 'input.pcap: it is not a capture'],
    [Buffer.from('\n'), 'input.pcap: it is not a capture'],
    [Buffer.alloc(0), 'input.pcap: it is empty'],
    [build.pcap(asks, { link: radio }), 'input.pcap: link type 127 (IEEE 802.11 radiotap) is not supported'],
    [build.pcapng(asks, { interfaces: [{ link: radio }] }), 'input.pcap: skipped 4 packets: link type 127'],
    [join(scratch(), 'gone.pcap'), 'gone.pcap: no such file or directory'],
    [scratch(), 'directory'],
  ])('refuses a bad file by name, and reads the next (%#)', async (bad, message) => {
    const { sightings, log, failed } = await play([bad, build.pcap(asks)]);
    expect([sightings.length, failed]).toEqual([4, 1]);
    expect(log).toMatch(message);
  });

  it('counts a packet from an impossible time as malformed', async () => {
    const { sightings, log } = await play([build.pcapng([{ time: 2 ** 53, packet: ask(9) }, ...asks])]);
    expect(sightings).toHaveLength(4);
    expect(log).toMatch('4 DHT, 0 peer traffic, 0 other, 1 malformed');
  });

  it('reads the direction that a Linux cooked header states', async () => {
    const directionOf = async (link) =>
      (await play([build.pcap(asks, { link: build.LINKS[link] })])).traffic[0].direction;
    const links = ['Linux cooked v1', 'Linux cooked v2', 'Ethernet'];
    expect(await Promise.all(links.map(directionOf))).toEqual(['out', 'in', 'unknown']);
  });

  it('warns of verified metadata that is no torrent', async () => {
    const info = Buffer.from('de');
    const infohash = '600ccd1b71569232d01d110bc63e906beab04d8c';
    const { torrents, log } = await play([
      build.pcap(build.timed(build.tcpFlow(a, b, build.seedBytes({ info, infohash })))),
    ]);
    expect(torrents).toEqual([]);
    expect(log).toMatch(/ignored the metadata at 2026-03-01T12:00:00.001001Z.*lists no files/);
  });
});
