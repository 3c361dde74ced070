import { ABSENT, type BencodeScanner, type Span } from './bencode.js';
import { sharedBits } from './dht/node-id.js';
import { ENDPOINT_BYTES, type Family } from './endpoint.js';
import { HASH_BYTES, MessageReader, type Outline, type Transaction } from './krpc.js';

/** What is kept of a message to study the DHT by. IDs are in hex, or '' where there is none of the right length. */
export interface Gist {
  type: Outline['type'];
  method: string;
  client: string;
  version: number | undefined;
  transaction: Transaction;
  id: string;
  /** The hash or the ID that a query asks about. */
  target: string;
  /** The first 32 bits of each ID that a reply names. */
  nodes: number[];
  nodes6: number[];
  peers: number;
  samples: number;
  /** The median number of leading bits that a reply's samples share with its `id`. */
  sampleBits: number;
  /** An error's, or else 0. */
  code: number;
}

const NONE: number[] = [];

/** Of the message that `reader` outlined last. Reading it whole first would take twice as long. */
export function gistFrom(reader: MessageReader, outline: Outline): Gist {
  const { scanner } = reader;
  const { type, method, client } = outline;
  const body = reader.top(type === 'query' ? 'a' : 'r');
  const reply = type === 'reply' ? body : ABSENT;
  const id = scanner.get(body, 'id');
  const samples = outline.mayNameHashes ? scanner.bytes(scanner.get(reply, 'samples')) : undefined;
  return {
    type,
    method,
    client,
    version: reader.version(outline),
    transaction: scanner.byteList(reader.top('t')),
    id: hexAt(scanner, id),
    target:
      type === 'query'
        ? hexAt(scanner, scanner.get(body, 'info_hash')) || hexAt(scanner, scanner.get(body, 'target'))
        : '',
    nodes: prefixesAt(scanner, scanner.get(reply, 'nodes'), 4),
    nodes6: prefixesAt(scanner, scanner.get(reply, 'nodes6'), 6),
    peers: countTexts(scanner, scanner.get(reply, 'values')),
    samples: Math.floor((samples?.length ?? 0) / HASH_BYTES),
    sampleBits: samples && scanner.length(id) === HASH_BYTES ? sampleBits(scanner.source(id), samples) : 0,
    code: type === 'error' ? (scanner.integer(scanner.items(reader.top('e'))[0] ?? ABSENT) ?? 0) : 0,
  };
}

const ownReader = new MessageReader();

/** Nothing where the datagram holds no KRPC message. */
export function gistOf(datagram: Buffer): Gist | undefined {
  const outline = ownReader.scan(datagram);
  return outline && gistFrom(ownReader, outline);
}

function hexAt(scanner: BencodeScanner, span: Span): string {
  return scanner.length(span) === HASH_BYTES ? (scanner.text(span, 'hex') ?? '') : '';
}

function prefixesAt(scanner: BencodeScanner, contacts: Span, family: Family): number[] {
  const step = HASH_BYTES + ENDPOINT_BYTES[family];
  const count = Math.floor(scanner.length(contacts) / step);
  if (count < 1) return NONE;
  const prefixes = new Array<number>(count);
  for (let index = 0; index < count; index++) prefixes[index] = scanner.wordAt(contacts, index * step);
  return prefixes;
}

function countTexts(scanner: BencodeScanner, list: Span): number {
  return list === ABSENT ? 0 : scanner.items(list).filter((item) => scanner.length(item) >= 0).length;
}

/** A node is told of the hashes that lie near its ID, so true samples start as that ID does. */
function sampleBits(id: Buffer, samples: Buffer): number {
  const shared: number[] = [];
  for (let at = 0; at + HASH_BYTES <= samples.length; at += HASH_BYTES) {
    shared.push(sharedBits(id, samples.subarray(at, at + HASH_BYTES)));
  }
  return shared.sort((a, b) => a - b)[shared.length >> 1] ?? 0;
}
