import type { Sighting } from '../../events/index.js';
import type { Endpoint } from '../../protocols/endpoint.js';
import { HASH_BYTES, type Message } from '../../protocols/krpc.js';

const NONE: readonly Sighting[] = [];

/** The sightings in one DHT message. Live and captured packets both become events here. `peer` is the sender's hash. */
export function sightingsOf(message: Message, sender: Endpoint, time: number, peer: string): readonly Sighting[] {
  if (message.type === 'query' && message.infohash) {
    const infohash = message.infohash.toString('hex');
    if (message.method === 'get_peers') return [sighting('get_peers', infohash, message, sender, time, peer)];
    if (message.method !== 'announce_peer') return NONE;
    const announce = sighting('announce', infohash, message, sender, time, peer);
    const { port = 0, impliedPort } = message;
    if (!impliedPort) announce.port = port > 0 && port < 65536 ? port : 0;
    return [announce];
  }
  if (message.type !== 'reply' || !message.samples) return NONE;
  const first = sighting('sample', '', message, sender, time, peer);
  const hashes = new Set<string>();
  for (let end = HASH_BYTES; end <= message.samples.length; end += HASH_BYTES) {
    hashes.add(message.samples.toString('hex', end - HASH_BYTES, end));
  }
  return [...hashes].map((infohash) => ({ ...first, infohash }));
}

function sighting(
  kind: Sighting['kind'],
  infohash: string,
  { transaction, client }: Message,
  { address, port }: Endpoint,
  time: number,
  peer: string,
): Sighting {
  return {
    type: 'sighting',
    time,
    id: packetId(address, port, transaction),
    kind,
    infohash,
    client,
    peer,
    address,
    port,
    // `fromOrigin` sets these. To add a field later costs more than to make the event.
    origin: undefined,
    origin_kind: undefined,
  };
}

/** FNV-1a, which would give the sender away: `fromOrigin` shortens it before an event leaves. Stored rows depend on it. */
export function packetId(address: string, port: number, transaction: Buffer, receiver = ''): number {
  const PRIME = 0x01000193;
  let id = Math.imul(0x811c9dc5 ^ port, PRIME);
  for (let i = 0; i < address.length; i++) id = Math.imul(id ^ address.charCodeAt(i), PRIME);
  for (let i = 0; i < receiver.length; i++) id = Math.imul(id ^ receiver.charCodeAt(i), PRIME);
  for (let i = 0; i < transaction.length; i++) id = Math.imul(id ^ (transaction[i] ?? 0), PRIME);
  return id >>> 0;
}
