import { z } from 'zod';
import { globbed, STANDARD_INPUT } from '../base/input-file.js';
import { defineSource, type Narrowed } from '../engine/component.js';
import type { Sighting, Torrent } from '../events/index.js';
import { messagesOption } from '../services/dht-events/message-maker.js';
import { peerKeyOf, peerKeyOption } from '../services/peer-key.js';
import { trafficOption } from '../services/dht-events/traffic-counter.js';
import { Player } from './capture/player.js';
import { moment } from '../base/time.js';

const source = defineSource({
  name: 'capture',
  summary: 'Reads DHT messages and torrent metadata from pcap and pcapng files, with the times they were captured',
  delivery:
    "Waits for slower stages, and keeps no position: each run reads the files from their start. A packet always gives the same events, which the store keeps once. Packets that it can't read are counted.",
  options: {
    paths: globbed()
      .min(1, 'name at least one capture')
      .describe('Captures or globs, plain, gzip or zstd, read in this order. `-` is standard input'),
    from: moment.optional().describe('Leave out what was captured before this time. UTC, unless it has an offset'),
    to: moment.optional().describe('Leave out what was captured at this time or later'),
    origin: z
      .string()
      .min(1)
      .max(1000)
      .optional()
      .describe("The events' `origin`. Default: each file's name, without its folder"),
    speed: z.number().min(0).default(0).describe("A multiple of the capture's own pace. 0 is as fast as possible"),
    torrents: z
      .boolean()
      .default(false)
      .describe("Also give `torrent` events, from plaintext metadata exchanges and from a recording's own torrents"),
    traffic: trafficOption,
    messages: messagesOption,
    peer_key: peerKeyOption,
  },
  example: { paths: ['dht.pcap.gz'], torrents: true },
  gives: ['sighting', 'torrent', 'traffic', 'message'],
  givesWith: ({ torrents, traffic, messages }) => [
    'sighting' as const,
    ...(torrents ? ['torrent' as const] : []),
    ...(traffic ? ['traffic' as const] : []),
    ...(messages ? ['message' as const] : []),
  ],
  check: ({ paths, from = 0, to = Infinity }) => [
    ...(from >= to ? [{ path: ['to'], message: 'the span must end later than it starts' }] : []),
    ...(paths.indexOf(STANDARD_INPUT) === paths.lastIndexOf(STANDARD_INPUT)
      ? []
      : [{ path: ['paths'], message: 'standard input can be read only once' }]),
  ],
  async run({ paths, from = 0, to = Infinity, origin, speed, torrents, traffic, messages, peer_key }, outlet, stage) {
    const key = await peerKeyOf(peer_key, stage.run);
    await new Player({ from, to, origin, speed, torrents, traffic, messages, peerKey: key }, outlet, stage).play(paths);
  },
});

export const capture = source as Narrowed<typeof source, { traffic?: false; messages?: false }, Sighting | Torrent>;
