import { z } from 'zod';
import { familyOf, type Endpoint } from '../../protocols/endpoint.js';
import type { Gist } from '../../protocols/krpc-gist.js';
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
  gist: Gist;
  /** From a recording, whose key may be another. */
  hashes?: AddressHashes | undefined;
}

const METHOD_NAME = /^[a-z_]{1,32}$/;

/** Turns DHT messages, live or captured, into events, and matches each answer to its query. It has no clock. */
export class MessageMaker {
  private readonly open = new OpenQueries();
  /** The very same string each time, which is quicker to look up than an equal one. */
  private readonly versions = new Array<string | undefined>(2 ** 16).fill(undefined);

  constructor(private readonly peerKey: string) {}

  /** Queries that found no room, so that their answers stay unmatched. */
  get forgotten(): number {
    return this.open.forgotten;
  }

  eventOf(seen: SeenMessage): DhtMessage {
    const { time, direction, from, to, gist, hashes } = seen;
    const { type: kind, transaction, version, code } = gist;
    const query = kind === 'query' ? this.remember(seen) : this.open.answer(to, from, transaction, time);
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
      node_id: gist.id,
      peer: hashes ? hashes[0] : peerOf(from.address, peerKey),
      subnet: hashes ? hashes[1] : subnetOf(from.address, peerKey),
      to_peer: hashes ? hashes[2] : peerOf(to.address, peerKey),
      client: gist.client,
      version: version === undefined ? '' : (this.versions[version] ??= version.toString(16).padStart(4, '0')),
      nodes: gist.nodes,
      nodes6: gist.nodes6,
      peers: gist.peers,
      samples: gist.samples,
      sample_bits: gist.sampleBits,
      error_code: code >= 0 && code <= 0xffff ? code : 0,
      address: from.address,
      port: from.port,
    };
  }

  private remember({ time, from, to, gist }: SeenMessage): OpenQuery {
    const query = { time, method: METHOD_NAME.test(gist.method) ? gist.method : 'other', target: gist.target };
    this.open.add(from, to, gist.transaction, query);
    return query;
  }
}
