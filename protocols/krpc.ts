import { ABSENT, BencodeScanner, ROOT, type Span } from './bencode.js';
import { FormatError } from './format-error.js';

export const HASH_BYTES = 20;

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

const COMMON_METHODS = ['get_peers', 'find_node', 'ping', 'announce_peer', 'sample_infohashes'];

/** A 64 KiB datagram can't hold more values than this. */
const scanner = new BencodeScanner({ depth: 32, values: 32_768 });

/** The KRPC message in the datagram from `start` to `end`, or nothing where it holds none. */
export function parseMessage(bytes: Buffer, start = 0, end = bytes.length): Message | undefined {
  if (start === end || bytes[start] !== 0x64) return undefined;
  try {
    scanner.scan(bytes, start, end);
  } catch (error) {
    if (error instanceof FormatError) return undefined;
    throw error;
  }
  const transaction = scanner.bytes(scanner.get(ROOT, 't'));
  if (!transaction) return undefined;
  const [type, software] = [scanner.get(ROOT, 'y'), scanner.get(ROOT, 'v')];
  const client = clientAt(software);
  const envelope = { transaction, client, version: client ? versionAt(software) : undefined };
  if (scanner.equals(type, 'q')) return readQuery(scanner.get(ROOT, 'a'), envelope);
  if (scanner.equals(type, 'r')) return readReply(scanner.get(ROOT, 'r'), envelope);
  if (!scanner.equals(type, 'e')) return undefined;
  const [code = ABSENT] = scanner.items(scanner.get(ROOT, 'e'));
  return { type: 'error', ...envelope, code: scanner.integer(code), id: hashAt(scanner.get(ROOT, 'r'), 'id') };
}

function readQuery(body: Span, { transaction, client, version }: Envelope): Query {
  const wanted = scanner.items(scanner.get(body, 'want'));
  return {
    type: 'query',
    transaction,
    client,
    version,
    method: methodAt(scanner.get(ROOT, 'q')),
    id: hashAt(body, 'id'),
    target: hashAt(body, 'target'),
    infohash: hashAt(body, 'info_hash'),
    token: scanner.bytes(scanner.get(body, 'token')),
    port: scanner.integer(scanner.get(body, 'port')),
    impliedPort: Boolean(scanner.integer(scanner.get(body, 'implied_port'))),
    readOnly: scanner.integer(scanner.get(ROOT, 'ro')) === 1,
    wants4: wanted.some((family) => scanner.equals(family, 'n4')),
    wants6: wanted.some((family) => scanner.equals(family, 'n6')),
  };
}

function readReply(body: Span, { transaction, client, version }: Envelope): Reply {
  return {
    type: 'reply',
    transaction,
    client,
    version,
    id: hashAt(body, 'id'),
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
function methodAt(span: Span): string {
  for (const method of COMMON_METHODS) if (scanner.equals(span, method)) return method;
  return scanner.text(span, 'latin1') ?? '';
}

function hashAt(body: Span, key: string): Buffer | undefined {
  const span = scanner.get(body, key);
  return scanner.length(span) === HASH_BYTES ? scanner.bytes(span) : undefined;
}

/** The very same string each time, which is quicker to look up than an equal one. */
const CLIENTS = new Array<string | undefined>(2 ** 14).fill(undefined);

function clientAt(version: Span): string {
  const first = scanner.byteAt(version, 0);
  const second = scanner.byteAt(version, 1);
  return isLetter(first) && (isLetter(second) || (second >= 0x30 && second <= 0x39))
    ? (CLIENTS[(first << 7) | second] ??= String.fromCharCode(first, second))
    : '';
}

function versionAt(span: Span): number | undefined {
  return scanner.length(span) >= 4 ? (scanner.byteAt(span, 2) << 8) | scanner.byteAt(span, 3) : undefined;
}

function isLetter(byte: number): boolean {
  return (byte | 0x20) >= 0x61 && (byte | 0x20) <= 0x7a;
}
