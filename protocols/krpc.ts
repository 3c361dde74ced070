import { BODY, CELLS_PER_MESSAGE, ENVELOPE, MessageFields } from './krpc-fields.js';

export { HASH_BYTES } from './krpc-fields.js';

/** Buffers in a message share memory with its datagram. A field of the wrong type or length is left out. */
interface Envelope {
  transaction: Buffer;
  /** The two letters of `v` that name the sender's software, or '' where it doesn't say. */
  client: string;
  /** The two bytes of `v` after them, as one number. What it means is up to the client. */
  version?: number;
}

export interface Query extends Envelope {
  type: 'query';
  method: string;
  id?: Buffer;
  target?: Buffer;
  infohash?: Buffer;
  token?: Buffer;
  port?: number;
  impliedPort: boolean;
  /** BEP 43: the sender answers no queries. */
  readOnly: boolean;
  /** BEP 32: the address families whose nodes it asks for. With neither, it means its own. */
  wants4: boolean;
  wants6: boolean;
}

export interface Reply extends Envelope {
  type: 'reply';
  id?: Buffer;
  nodes?: Buffer;
  nodes6?: Buffer;
  values: Buffer[];
  token?: Buffer;
  /** BEP 51: hashes, end to end. Absent where the sender has no support. */
  samples?: Buffer;
  interval?: number;
  /** BEP 33: Bloom filters of the addresses that announced as seeds, and of the others. */
  seedFilter?: Buffer;
  leecherFilter?: Buffer;
  /** BEP 42: the receiver's endpoint as the sender sees it. */
  seenAs?: Buffer;
}

export interface Failure extends Envelope {
  type: 'error';
  code?: number;
  /** libtorrent sends its ID with an error too. */
  id?: Buffer;
}

export type Message = Query | Reply | Failure;

const cells = new Uint16Array(CELLS_PER_MESSAGE);

/** The KRPC message in the datagram, or nothing where it holds none. */
export function parseMessage(datagram: Buffer): Message | undefined {
  const fields = new MessageFields(datagram, 0, cells.fill(0), 0);
  fields.locate(datagram.length);
  return messageOf(fields);
}

export function messageOf(fields: MessageFields): Message | undefined {
  const { type, client } = fields;
  if (!type) return undefined;
  const transaction = fields.string(ENVELOPE.t) as Buffer;
  const hasVersion = client && fields.length(ENVELOPE.v) >= 4;
  const version = hasVersion ? (fields.byteAt(ENVELOPE.v, 2) << 8) | fields.byteAt(ENVELOPE.v, 3) : undefined;
  const id = fields.hash(BODY.id);
  if (type === 'error') return { type, transaction, client, version, id, code: fields.firstInteger(ENVELOPE.e) };
  const token = fields.string(BODY.token);
  if (type === 'query') {
    const wanted = fields.strings(BODY.want).map((family) => family.toString('latin1'));
    return {
      type,
      transaction,
      client,
      version,
      id,
      token,
      method: fields.method,
      target: fields.hash(BODY.target),
      infohash: fields.hash(BODY.info_hash),
      port: fields.integer(BODY.port),
      impliedPort: Boolean(fields.integer(BODY.implied_port)),
      readOnly: fields.integer(ENVELOPE.ro) === 1,
      wants4: wanted.includes('n4'),
      wants6: wanted.includes('n6'),
    };
  }
  return {
    type,
    transaction,
    client,
    version,
    id,
    token,
    nodes: fields.string(BODY.nodes),
    nodes6: fields.string(BODY.nodes6),
    values: fields.strings(BODY.values),
    samples: fields.string(BODY.samples),
    interval: fields.integer(BODY.interval),
    seedFilter: fields.string(BODY.BFsd),
    leecherFilter: fields.string(BODY.BFpe),
    seenAs: fields.string(ENVELOPE.ip),
  };
}
