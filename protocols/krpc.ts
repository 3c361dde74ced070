import { ABSENT, BencodeScanner, LETTER_A, ROOT, type Span } from './bencode.js';
import { FormatError } from './format-error.js';

export const HASH_BYTES = 20;

/** The bytes that an answer repeats from its query. */
export type Transaction = Uint8Array | readonly number[];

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

/** The part of a message that can name hashes. */
export type Naming = { transaction: Transaction; client: string } & (
  | Pick<Query, 'type' | 'method' | 'infohash' | 'port' | 'impliedPort'>
  | Pick<Reply, 'type' | 'samples'>
  | Pick<Failure, 'type'>
);

const COMMON_METHODS = ['get_peers', 'find_node', 'ping', 'announce_peer', 'sample_infohashes'];

/** As much of a message as it takes to count it, and to tell whether it is worth reading in full. */
export interface Outline {
  type: Message['type'];
  method: string;
  client: string;
  mayNameHashes: boolean;
}

/** Reads a datagram in two steps, because most of a capture's messages name no hash and need only the first. */
export class MessageReader {
  /** A 64 KiB datagram can't hold more values than this. */
  readonly scanner = new BencodeScanner({ depth: 32, values: 32_768 });
  private readonly byLetter = new Int32Array(26);

  /** Gives nothing where the datagram from `start` to `end` holds no KRPC message. */
  scan(bytes: Buffer, start = 0, end = bytes.length): Outline | undefined {
    const { scanner } = this;
    if (start === end || bytes[start] !== 0x64) return undefined;
    try {
      scanner.scan(bytes, start, end);
    } catch (error) {
      if (error instanceof FormatError) return undefined;
      throw error;
    }
    scanner.getByLetter(ROOT, this.byLetter);
    const letter = this.top('y');
    if (scanner.length(this.top('t')) < 0) return undefined;
    const client = clientAt(scanner, this.top('v'));
    if (scanner.equals(letter, 'q')) {
      const method = methodAt(scanner, this.top('q'));
      return { type: 'query', method, client, mayNameHashes: method === 'get_peers' || method === 'announce_peer' };
    }
    if (scanner.equals(letter, 'e')) return { type: 'error', method: '', client, mayNameHashes: false };
    if (!scanner.equals(letter, 'r')) return undefined;
    return {
      type: 'reply',
      method: '',
      client,
      mayNameHashes: scanner.get(this.top('r'), 'samples') !== ABSENT,
    };
  }

  /** The whole of the message that `scan` outlined last. */
  read(outline: Outline): Message {
    const { type, method, client } = outline;
    const { scanner } = this;
    const transaction = scanner.source(this.top('t'));
    const version = this.version(outline);
    if (type === 'query') return readQuery(scanner, this.top('a'), method, { transaction, client, version });
    if (type === 'reply') return readReply(scanner, this.top('r'), { transaction, client, version });
    const [code = ABSENT] = scanner.items(this.top('e'));
    return {
      type,
      transaction,
      client,
      version,
      code: scanner.integer(code),
      id: hashAt(scanner, this.top('r'), 'id'),
    };
  }

  /** That part of the message that `scan` outlined last. */
  naming({ type, method, client }: Outline): Naming {
    const { scanner } = this;
    const transaction = scanner.byteList(this.top('t'));
    if (type !== 'query')
      return { type, transaction, client, samples: scanner.bytes(scanner.get(this.top('r'), 'samples')) };
    const body = this.top('a');
    const isAnnounce = method === 'announce_peer';
    return {
      type,
      transaction,
      client,
      method,
      infohash: hashAt(scanner, body, 'info_hash'),
      port: isAnnounce ? scanner.integer(scanner.get(body, 'port')) : undefined,
      impliedPort: isAnnounce && Boolean(scanner.integer(scanner.get(body, 'implied_port'))),
    };
  }

  version({ client }: Outline): number | undefined {
    return client ? versionAt(this.scanner, this.top('v')) : undefined;
  }

  /** The value under a key of one letter. */
  top(letter: string): Span {
    return this.byLetter[letter.charCodeAt(0) - LETTER_A] ?? ABSENT;
  }
}

const reader = new MessageReader();

/** The KRPC message in a datagram, or nothing where it holds none. */
export function parseMessage(datagram: Buffer): Message | undefined {
  const outline = reader.scan(datagram);
  return outline && reader.read(outline);
}

function readQuery(
  scanner: BencodeScanner,
  body: Span,
  method: string,
  { transaction, client, version }: Envelope,
): Query {
  const wanted = scanner.items(scanner.get(body, 'want'));
  return {
    type: 'query',
    transaction,
    client,
    version,
    method,
    id: hashAt(scanner, body, 'id'),
    target: hashAt(scanner, body, 'target'),
    infohash: hashAt(scanner, body, 'info_hash'),
    token: scanner.bytes(scanner.get(body, 'token')),
    port: scanner.integer(scanner.get(body, 'port')),
    impliedPort: Boolean(scanner.integer(scanner.get(body, 'implied_port'))),
    readOnly: scanner.integer(scanner.get(ROOT, 'ro')) === 1,
    wants4: wanted.some((family) => scanner.equals(family, 'n4')),
    wants6: wanted.some((family) => scanner.equals(family, 'n6')),
  };
}

function readReply(scanner: BencodeScanner, body: Span, { transaction, client, version }: Envelope): Reply {
  return {
    type: 'reply',
    transaction,
    client,
    version,
    id: hashAt(scanner, body, 'id'),
    nodes: scanner.bytes(scanner.get(body, 'nodes')),
    nodes6: scanner.bytes(scanner.get(body, 'nodes6')),
    values: scanner.items(scanner.get(body, 'values')).flatMap((value) => scanner.bytes(value) ?? []),
    token: scanner.bytes(scanner.get(body, 'token')),
    samples: scanner.bytes(scanner.get(body, 'samples')),
    interval: scanner.integer(scanner.get(body, 'interval')),
    seedFilter: scanner.bytes(scanner.get(body, 'BFsd')),
    leecherFilter: scanner.bytes(scanner.get(body, 'BFpe')),
    seenAs: scanner.bytes(scanner.get(ROOT, 'ip')),
  };
}

/** A constant compares faster later on than a string that was made from the bytes. */
function methodAt(scanner: BencodeScanner, span: Span): string {
  for (const method of COMMON_METHODS) if (scanner.equals(span, method)) return method;
  return scanner.text(span, 'latin1') ?? '';
}

function hashAt(scanner: BencodeScanner, body: Span, key: string): Buffer | undefined {
  const span = scanner.get(body, key);
  return scanner.length(span) === HASH_BYTES ? scanner.bytes(span) : undefined;
}

/** The very same string each time, which is quicker to look up than an equal one. */
const CLIENTS = new Array<string | undefined>(2 ** 14).fill(undefined);

function clientAt(scanner: BencodeScanner, version: Span): string {
  const first = scanner.byteAt(version, 0);
  const second = scanner.byteAt(version, 1);
  return isLetter(first) && (isLetter(second) || (second >= 0x30 && second <= 0x39))
    ? (CLIENTS[(first << 7) | second] ??= String.fromCharCode(first, second))
    : '';
}

function versionAt(scanner: BencodeScanner, span: Span): number | undefined {
  return scanner.length(span) >= 4 ? (scanner.byteAt(span, 2) << 8) | scanner.byteAt(span, 3) : undefined;
}

function isLetter(byte: number): boolean {
  return (byte | 0x20) >= 0x61 && (byte | 0x20) <= 0x7a;
}
