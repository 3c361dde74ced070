import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parseMessage } from '../../protocols/krpc.js';
import { parseInfo } from '../../protocols/torrent.js';
import { VirtualClock } from '../../base/virtual-clock.js';
import { recorder } from '../../services/recorder.js';
import { fromOrigin } from '../../services/dht-events/origin.js';
import { sightingsOf } from '../../services/dht-events/sightings-of.js';
import { countLiveTraffic, TrafficCounter } from '../../services/dht-events/traffic-counter.js';
import { play } from '../support/captures.js';
import { testRun } from '../support/engine.js';
import { metadata, NOON, query } from '../support/packets.mjs';
import { scratch } from '../support/scratch.js';

const datagram = query('get_peers', { info_hash: 'twenty bytes of hash' });
const message = parseMessage(datagram);
const packet = (time, sort = message) => ({ time, direction: 'in', family: 'ipv4', datagram, message: sort });

describe('the recorder', () => {
  it('keeps IPv6 senders and both kinds of torrent, and has written them before any close', async () => {
    const run = testRun({ record: join(scratch(), 'new folder', 'run.pcapng'), clock: new VirtualClock() });
    const recording = await run.use(recorder);
    const record = recording.tap();
    const sightings = ['2001:db8::1:0:0:1', '::1', '::ffff:192.0.2.1'].map((address, index) => {
      const [remote, local, time] = [{ address, port: 6881 }, { address: '::', port: 7000 }, NOON + index];
      const [sighting] = sightingsOf(message, remote, time, '0123456789abcdef');
      record({ time, direction: 'in', local, remote, datagram, peer: sighting.peer });
      record({ time, direction: 'out', local, remote, datagram });
      return fromOrigin('run.pcapng', 'capture')(sighting);
    });
    const infos = [metadata('from peers', 20_000).info, metadata('from a file').info];
    const [fetched, filed] = infos.map((info) => ({ type: 'torrent', time: NOON + 7, ...parseInfo(info) }));
    filed.comment = 'only a file has one';
    recording.torrent(fetched, infos[0]);
    recording.torrent(filed);
    run.clock.advance(100);
    const replayed = await play([run.settings.record]);
    expect(replayed.sightings).toEqual(sightings);
    expect(replayed.torrents).toEqual([fetched, filed]);
    await run.close();
  });
});

describe('the traffic counter', () => {
  it('counts by minute and second, in any order', () => {
    const counter = new TrafficCounter();
    for (const seconds of [59.9, 60, 0, 59]) counter.count(packet(NOON + seconds * 1e6));
    const counts = counter.takeChanged().map(({ time, messages, by_second }) => [time, messages, by_second[59]]);
    expect(counts).toEqual([
      [NOON, 3, 2],
      [NOON + 60e6, 1, 0],
    ]);
    expect(counter.takeChanged()).toEqual([]);
  });

  it('lets no sender make up methods or clients without bound', () => {
    const counter = new TrafficCounter();
    for (let code = 0; code < 5000; code++) {
      const client = String.fromCharCode(33 + (code % 90), 33 + Math.floor(code / 90));
      counter.count(packet(NOON, { type: 'query', method: `<b>${code}`, client }));
    }
    const events = counter.takeChanged();
    expect(events).toHaveLength(2001);
    expect(events.at(-1)).toMatchObject({ method: 'other', client: 'other', messages: 3000 });
  });

  it('reports a live count as it grows, and once more at the end', () => {
    const [clock, ending, emitted] = [new VirtualClock(), new AbortController(), []];
    const traffic = countLiveTraffic({ signal: ending.signal, emit: ({ messages }) => emitted.push(messages) }, clock);
    traffic.count(packet(NOON));
    clock.advance(30_000);
    traffic.count(packet(NOON + 30e6));
    ending.abort();
    expect([emitted, clock.untilNext()]).toEqual([[1, 2], undefined]);
  });
});
