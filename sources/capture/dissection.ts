// The part of a replay that is pure: reading each datagram's bencode, and hashing its addresses.
import type { Task } from '../../base/task.js';
import { perform } from '../../base/threads.js';
import { Places } from '../../protocols/capture/datagrams.js';
import type { Endpoint } from '../../protocols/endpoint.js';
import { CELLS_PER_MESSAGE, MessageFields } from '../../protocols/krpc-fields.js';
import type { AddressHashes } from '../../services/dht-events/message-maker.js';
import { peerOf, subnetOf } from '../../services/dht-events/peer-hash.js';

export interface Hashing {
  peerKey: string;
  /** Both ends of every message, and not only the senders of sightings. */
  messages: boolean;
}

interface Input extends Hashing {
  buffers: Uint8Array[];
  cells: Places['cells'];
  count: number;
}

interface Output {
  fields: Uint16Array;
  /** For each datagram, where its sender and its receiver are in `peers` and `subnets`. */
  ends: Int32Array;
  peers: string[];
  subnets: string[];
}

const dissecting: Task<Input, Output> = { module: import.meta.url, work: dissectAll };

export function dissectAll({ buffers, cells, count, peerKey, messages }: Input): Output {
  const views = buffers.map(({ buffer, byteOffset, length }) => Buffer.from(buffer, byteOffset, length));
  const places = new Places(views, cells, count);
  const [fields, ends] = [new Uint16Array(count * CELLS_PER_MESSAGE), new Int32Array(2 * count)];
  const [peers, subnets, known]: [string[], string[], Map<string, number>] = [[], [], new Map<string, number>()];
  const indexOf = ({ address }: Endpoint): number => {
    const index = known.get(address);
    if (index !== undefined) return index;
    known.set(address, peers.length);
    if (messages) subnets.push(subnetOf(address, peerKey));
    return peers.push(peerOf(address, peerKey)) - 1;
  };
  for (let row = 0; row < count; row++) {
    const message = fieldsAt(places, fields, row);
    message.locate(places.end(row));
    if (messages || message.namesHashes) ends[2 * row] = indexOf(places.sender(row));
    if (messages) ends[2 * row + 1] = indexOf(places.receiver(row));
  }
  return { fields, ends, peers, subnets };
}

const fieldsAt = (places: Places, fields: Uint16Array, row: number): MessageFields =>
  new MessageFields(places.bytes(row), places.start(row), fields, row * CELLS_PER_MESSAGE);

/** What some datagrams hold, each by its row among them. */
export class Dissection {
  private constructor(
    private readonly places: Places,
    private readonly output: Output,
  ) {}

  static async of(places: Places, { peerKey, messages }: Hashing): Promise<Dissection> {
    const { buffers, cells, count } = places;
    return new Dissection(places, await perform(dissecting, { buffers, cells, count, peerKey, messages }));
  }

  fieldsAt(row: number): MessageFields {
    return fieldsAt(this.places, this.output.fields, row);
  }

  /** For a message that names hashes. */
  peerAt(row: number): string {
    const { peers, ends } = this.output;
    return peers[ends[2 * row] as number] as string;
  }

  /** With `messages`. */
  hashesAt(row: number): AddressHashes {
    const { peers, subnets, ends } = this.output;
    const [from, to] = [ends[2 * row] as number, ends[2 * row + 1] as number];
    return [peers[from] as string, subnets[from] as string, peers[to] as string];
  }
}
