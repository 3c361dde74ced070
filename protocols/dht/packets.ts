import bencode from 'bencode';
import { compactEndpoint, type Endpoint } from '../endpoint.js';
import { HASH_BYTES } from '../krpc.js';

/** What our messages carry in `v`, followed by two bytes of version. */
export const CLIENT = 'WE';
export const VERSION = `${CLIENT}\x00\x01`;
/** A query with a longer transaction id is ignored, since echoing it would leave no room for the answer. */
export const MAX_TRANSACTION_BYTES = 64;
/** BEP 32's limit. */
export const MAX_PACKET_BYTES = 1024;

export interface Question {
  method: 'ping' | 'find_node' | 'get_peers' | 'sample_infohashes';
  target?: Buffer;
  /** BEP 33. */
  scrape?: boolean;
}

export interface Asker {
  id: Buffer;
  readOnly: boolean;
  /** BEP 32: ask for the nodes of both address families. */
  wantsBoth: boolean;
}

/** Our ID, and the nodes that we know near a target. */
export interface Neighbours {
  id: Buffer;
  nodes?: readonly { compact: Buffer }[] | undefined;
  nodes6?: readonly { compact: Buffer }[] | undefined;
}

/** BEP 51. */
export interface Sample {
  /** In latin1. Those that don't fit the packet are left out. */
  hashes: readonly string[];
  stored: number;
  intervalSeconds: number;
}

export function encodeQuery(transaction: Buffer, { method, target, scrape }: Question, asker: Asker): Buffer {
  const a = {
    id: asker.id,
    [method === 'get_peers' ? 'info_hash' : 'target']: target,
    scrape: scrape ? 1 : undefined,
    want: target && asker.wantsBoth ? ['n4', 'n6'] : undefined,
  };
  return encode(transaction, { y: 'q', q: method, a, ro: asker.readOnly ? 1 : undefined });
}

export function encodeSample(transaction: Buffer, to: Endpoint, neighbours: Neighbours, sample: Sample): Buffer {
  const { id } = neighbours;
  const [nodes, nodes6] = [neighbours.nodes, neighbours.nodes6].map(
    (list) => list && Buffer.concat(list.map(({ compact }) => compact)),
  );
  const withHashes = (count: number): Buffer => {
    const samples = Buffer.from(sample.hashes.slice(0, count).join(''), 'latin1');
    const r = { id, nodes, nodes6, samples, num: sample.stored, interval: sample.intervalSeconds };
    return encode(transaction, { y: 'r', r, ip: compactEndpoint(to) });
  };
  // The length in front of the hashes grows by up to two digits.
  return withHashes(Math.floor((MAX_PACKET_BYTES - withHashes(0).length - 2) / HASH_BYTES));
}

export function encodeError(transaction: Buffer, code: number, message: string): Buffer {
  return encode(transaction, { y: 'e', e: [code, message] });
}

/** Keys whose value is undefined are left out. */
function encode(transaction: Buffer, message: Record<string, unknown>): Buffer {
  return Buffer.from(bencode.encode({ ...message, t: transaction, v: VERSION }));
}
