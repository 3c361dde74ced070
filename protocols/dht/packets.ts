import bencode from 'bencode';
import { compactEndpoint, type Endpoint } from '../endpoint.js';
import { HASH_BYTES } from '../krpc.js';

/** What our messages carry in `v`, followed by two bytes of version. */
export const CLIENT = 'WE';
const VERSION = `${CLIENT}\x00\x01`;
/** A query with a longer transaction id is ignored, since echoing it would crowd the answer out of the packet. */
export const MAX_TRANSACTION_BYTES = 64;
/** BEP 32's limit. */
const MAX_PACKET_BYTES = 1024;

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

/** The body of a reply. Of `values` and `samples`, those that don't fit the packet are left out. */
export interface Answer {
  id: Buffer;
  /** Compact contacts, end to end. */
  nodes?: Buffer | undefined;
  nodes6?: Buffer | undefined;
  token?: Buffer;
  /** Compact endpoints in latin1. */
  values?: readonly string[];
  /** BEP 51: hashes in latin1, how many are stored, and the seconds until another sample. */
  samples?: readonly string[];
  num?: number;
  interval?: number;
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

export function encodeAnswer(transaction: Buffer, to: Endpoint, answer: Answer): Buffer {
  const { values = [], samples } = answer;
  const withFirst = (count: number): Buffer => {
    const r = {
      ...answer,
      values: values.length > 0 ? values.slice(0, count).map((value) => Buffer.from(value, 'latin1')) : undefined,
      samples: samples && Buffer.from(samples.slice(0, count).join(''), 'latin1'),
    };
    return encode(transaction, { y: 'r', r, ip: compactEndpoint(to) });
  };
  const count = samples?.length ?? values.length;
  const whole = withFirst(count);
  if (whole.length <= MAX_PACKET_BYTES) return whole;
  // An answer's peers are of one family, so all take as many bytes as the first.
  const bytesEach = samples ? HASH_BYTES : bencode.encode(Buffer.from(values[0] ?? '', 'latin1')).length;
  return withFirst(count - Math.ceil((whole.length - MAX_PACKET_BYTES) / bytesEach));
}

export function encodeError(transaction: Buffer, code: number, message: string): Buffer {
  return encode(transaction, { y: 'e', e: [code, message] });
}

/** Keys whose value is undefined are left out. */
function encode(transaction: Buffer, message: Record<string, unknown>): Buffer {
  return Buffer.from(bencode.encode({ ...message, t: transaction, v: VERSION }));
}
