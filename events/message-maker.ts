import { z } from 'zod';
import { sharedBits } from '../protocols/dht/node-id.js';
import { ENDPOINT_BYTES, familyOf, type Endpoint, type Family } from '../protocols/endpoint.js';
import { HASH_BYTES, type Message, type Query, type Reply } from '../protocols/krpc.js';
import type { DhtMessage } from './message.js';
import { OpenQueries, type OpenQuery } from './open-queries.js';
import { peerOf, subnetOf } from './peer-hash.js';
import { packetId } from './sightings-of.js';

export const messagesOption = z
  .boolean()
  .default(false)
  .describe('Also give a `message` event for each DHT message, which fills `dht_messages` and `dht_nodes`');

/** A message's `peer`, `subnet` and `to_peer`. */
export type AddressHashes = readonly [peer: string, subnet: string, toPeer: string];

export interface SeenMessage {
  /** Microseconds since 1970. */
  time: number;
  direction: DhtMessage['direction'];
  from: Endpoint;
  to: Endpoint;
  message: Message;
  /** From a recording, whose key may be another. */
  hashes?: AddressHashes | undefined;
}

const METHOD_NAME = /^[a-z_]{1,32}$/;
const HEX_BYTES = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'));
const NONE: number[] = [];

/** Turns DHT messages, live or captured, into events, and matches each answer to its query. It has no clock. */
export class MessageMaker {
  private readonly open = new OpenQueries();

  constructor(private readonly peerKey: string) {}

  /** Queries that found no room, so that their answers stay unmatched. */
  get forgotten(): number {
    return this.open.forgotten;
  }

  eventOf(seen: SeenMessage): DhtMessage {
    const { time, direction, from, to, message, hashes } = seen;
    const { type: kind, transaction, client, version } = message;
    const query = message.type === 'query' ? this.remember(message, seen) : this.open.answer(to, from, transaction, time);
    const isAnswer = kind !== 'query' && query !== undefined;
    const reply = message.type === 'reply' ? message : undefined;
    const code = (message.type === 'error' && message.code) || 0;
    const { peerKey } = this;
    return {
      type: 'message',
      time,
      id: packetId(from.address, from.port * 0x10000 + to.port, transaction, to.address),
      kind,
      method: query?.method ?? '',
      target: query?.target ?? '',
      round_trip: isAnswer ? time - query.time : undefined,
      direction,
      family: familyOf(from.address) === 4 ? 'ipv4' : 'ipv6',
      node_id: message.id?.toString('hex') ?? '',
      peer: hashes ? hashes[0] : peerOf(from.address, peerKey),
      subnet: hashes ? hashes[1] : subnetOf(from.address, peerKey),
      to_peer: hashes ? hashes[2] : peerOf(to.address, peerKey),
      client,
      version: version === undefined ? '' : `${HEX_BYTES[version >> 8]}${HEX_BYTES[version & 0xff]}`,
      nodes: prefixesIn(reply?.nodes, 4),
      nodes6: prefixesIn(reply?.nodes6, 6),
      peers: reply?.values.length ?? 0,
      samples: Math.floor((reply?.samples?.length ?? 0) / HASH_BYTES),
      sample_bits: reply ? sampleBits(reply) : 0,
      error_code: code >= 0 && code <= 0xffff ? code : 0,
      address: from.address,
      port: from.port,
    };
  }

  private remember(message: Query, { time, from, to }: SeenMessage): OpenQuery {
    const method = METHOD_NAME.test(message.method) ? message.method : 'other';
    const query = { time, method, target: (message.infohash ?? message.target)?.toString('hex') ?? '' };
    this.open.add(from, to, message.transaction, query);
    return query;
  }
}

function prefixesIn(contacts: Buffer | undefined, family: Family): number[] {
  if (!contacts) return NONE;
  const prefixes: number[] = [];
  const step = HASH_BYTES + ENDPOINT_BYTES[family];
  for (let at = 0; at + step <= contacts.length; at += step) prefixes.push(contacts.readUInt32BE(at));
  return prefixes;
}

/** A node is told of the hashes that lie near its ID, so true samples start as that ID does. */
function sampleBits({ id, samples }: Reply): number {
  if (!id || !samples) return 0;
  const shared: number[] = [];
  for (let at = 0; at + HASH_BYTES <= samples.length; at += HASH_BYTES) {
    shared.push(sharedBits(id, samples.subarray(at, at + HASH_BYTES)));
  }
  return shared.sort((a, b) => a - b)[shared.length >> 1] ?? 0;
}
