import { z } from 'zod';
import { RecentKeys } from '../base/recent-keys.js';
import { sharedBits } from '../protocols/dht/node-id.js';
import { ENDPOINT_BYTES, familyOf, type Endpoint, type Family } from '../protocols/endpoint.js';
import { HASH_BYTES, type Message, type Query, type Reply } from '../protocols/krpc.js';
import type { DhtMessage } from './message.js';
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

interface OpenQuery {
  time: number;
  method: string;
  target: string;
  /** More than one where it was sent again, or a mirror port copied it twice. */
  answersDue: number;
}

/** libtorrent gives up after 15 s. */
const ANSWER_WITHIN_MS = 30_000;
const MAX_OPEN_QUERIES = 1_000_000;
/** Clients use 2 to 8 bytes, and a sender must not choose how much memory a query takes. */
const TRANSACTION_BYTES = 20;
const METHOD_NAME = /^[a-z_]{1,32}$/;
const HEX_BYTES = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'));
const NONE: number[] = [];

/** Turns DHT messages, live or captured, into events, and matches each answer to its query. It has no clock. */
export class MessageMaker {
  /** Queries that found no room, so that their answers stay unmatched. */
  forgotten = 0;
  private readonly open = new RecentKeys<OpenQuery>(MAX_OPEN_QUERIES, ANSWER_WITHIN_MS);

  constructor(private readonly peerKey: string) {}

  eventOf(seen: SeenMessage): DhtMessage {
    const { time, direction, from, to, message, hashes } = seen;
    const { type: kind, transaction, client, version } = message;
    const query = message.type === 'query' ? this.remember(message, seen) : this.answer(seen);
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
    const key = exchangeKey(from, to, message);
    const query = {
      time,
      method: METHOD_NAME.test(message.method) ? message.method : 'other',
      target: (message.infohash ?? message.target)?.toString('hex') ?? '',
      answersDue: this.openAt(key, time) ? 2 : 1,
    };
    if (!this.open.hasRoomFor(key)) this.forgotten++;
    this.open.set(key, query, time / 1000);
    return query;
  }

  /** Gives the query that this answers, which is then closed. */
  private answer({ time, from, to, message }: SeenMessage): OpenQuery | undefined {
    const key = exchangeKey(to, from, message);
    const query = this.openAt(key, time);
    if (query && --query.answersDue === 0) this.open.delete(key);
    return query;
  }

  private openAt(key: string, time: number): OpenQuery | undefined {
    const query = this.open.get(key, time / 1000);
    return query && time >= query.time && time - query.time < ANSWER_WITHIN_MS * 1000 ? query : undefined;
  }
}

function exchangeKey(asker: Endpoint, asked: Endpoint, { transaction }: Message): string {
  const codes = [asker.port >> 8, asker.port & 0xff, asked.port >> 8, asked.port & 0xff];
  for (let at = 0; at < Math.min(transaction.length, TRANSACTION_BYTES); at++) codes.push(transaction[at] ?? 0);
  return `${asker.address} ${asked.address} ${String.fromCharCode(...codes)}`;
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
