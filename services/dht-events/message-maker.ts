import { z } from 'zod';
import { sharedBits } from '../../protocols/dht/node-id.js';
import { ENDPOINT_BYTES, familyOf, type Endpoint, type Family } from '../../protocols/endpoint.js';
import { HASH_BYTES, type Message, type Query, type Reply } from '../../protocols/krpc.js';
import type { DhtMessage } from '../../events/message.js';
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
  /** If they are known already, as in a recording, whose key may be another. */
  hashes?: AddressHashes | undefined;
}

const METHOD_NAME = /^[a-z_]{1,32}$/;

/** Turns DHT messages, live or captured, into events, and matches each answer to its query. It has no clock. */
export class MessageMaker {
  private readonly open = new OpenQueries();
  /** The very same string each time, which is quicker to look up than an equal one. */
  private readonly versions = new Array<string | undefined>(2 ** 16).fill(undefined);

  constructor(private readonly peerKey: string) {}

  /** Queries that came while too many were open, so that their answers stay unmatched. */
  get forgotten(): number {
    return this.open.forgotten;
  }

  eventOf(seen: SeenMessage): DhtMessage {
    const { time, direction, from, to, message, hashes } = seen;
    const { type: kind, transaction, version } = message;
    const query = kind === 'query' ? this.remember(seen, message) : this.open.answer(to, from, transaction, time);
    const reply = kind === 'reply' ? message : undefined;
    const code = kind === 'error' ? (message.code ?? 0) : 0;
    const { peerKey } = this;
    return {
      type: 'message',
      time,
      id: packetId(from.address, from.port * 0x10000 + to.port, transaction, to.address),
      kind,
      method: query?.method ?? '',
      target: query?.target ?? '',
      round_trip: query && kind !== 'query' ? time - query.time : undefined,
      direction,
      family: familyOf(from.address) === 4 ? 'ipv4' : 'ipv6',
      node_id: message.id?.toString('hex') ?? '',
      peer: hashes ? hashes[0] : peerOf(from.address, peerKey),
      subnet: hashes ? hashes[1] : subnetOf(from.address, peerKey),
      to_peer: hashes ? hashes[2] : peerOf(to.address, peerKey),
      client: message.client,
      version: version === undefined ? '' : (this.versions[version] ??= version.toString(16).padStart(4, '0')),
      nodes: idPrefixes(reply?.nodes, 4),
      nodes6: idPrefixes(reply?.nodes6, 6),
      peers: reply?.values.length ?? 0,
      samples: Math.floor((reply?.samples?.length ?? 0) / HASH_BYTES),
      sample_bits: reply ? sampleBits(reply) : 0,
      error_code: code >= 0 && code <= 0xffff ? code : 0,
      address: from.address,
      port: from.port,
      // `fromOrigin` sets these. To add a field later costs more than to make the event.
      origin: undefined,
      origin_kind: undefined,
    };
  }

  private remember({ time, from, to }: SeenMessage, { method, infohash, target, transaction }: Query): OpenQuery {
    const query = {
      time,
      method: METHOD_NAME.test(method) ? method : 'other',
      target: (infohash ?? target)?.toString('hex') ?? '',
    };
    this.open.add(from, to, transaction, query);
    return query;
  }
}

/** The first 32 bits of each ID in a list of compact contacts. */
function idPrefixes(contacts: Buffer | undefined, family: Family): number[] {
  const size = HASH_BYTES + ENDPOINT_BYTES[family];
  const prefixes: number[] = [];
  for (let at = 0; contacts && at + size <= contacts.length; at += size) prefixes.push(contacts.readUInt32BE(at));
  return prefixes;
}

/** The median number of leading bits that the samples share with the sender's ID. True ones lie near that ID. */
function sampleBits({ id, samples }: Reply): number {
  if (!id || !samples) return 0;
  const shared: number[] = [];
  for (let at = 0; at + HASH_BYTES <= samples.length; at += HASH_BYTES) {
    shared.push(sharedBits(id, samples.subarray(at, at + HASH_BYTES)));
  }
  return shared.sort((a, b) => a - b)[shared.length >> 1] ?? 0;
}
