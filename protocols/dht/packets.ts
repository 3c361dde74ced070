import { ADDRESS_BYTES, familyOf, writeAddress, type Endpoint } from '../endpoint.js';
import { HASH_BYTES } from '../krpc.js';

/** What our messages carry in `v`, followed by two bytes of version. */
export const CLIENT = 'WE';
/** A query with a longer transaction id is ignored, since echoing it would leave no room for the answer. */
export const MAX_TRANSACTION_BYTES = 64;
/** BEP 32's limit. */
export const MAX_PACKET_BYTES = 1024;
/** From the end of a reply's body to the end of its packet, at most. */
const CLOSING_BYTES = MAX_TRANSACTION_BYTES + 24;
const [ZERO, COLON] = [0x30, 0x3a];
const SLAB_BYTES = 64 * 1024;

const endingFor = (type: string): Buffer => Buffer.from(`1:v4:${CLIENT}\x00\x011:y1:${type}e`);
const [QUERY_END, REPLY_END, ERROR_END] = [endingFor('q'), endingFor('r'), endingFor('e')];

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

export interface Answer {
  id: Buffer;
  nodes?: readonly { compact: Buffer }[] | undefined;
  nodes6?: readonly { compact: Buffer }[] | undefined;
  token?: number | undefined;
  /** Compact endpoints in latin1. Those that don't fit the packet are left out. */
  values?: readonly string[] | undefined;
  /** BEP 51, with the hashes in latin1. Those that don't fit are left out. */
  sample?: { hashes: readonly string[]; stored: number; intervalSeconds: number } | undefined;
}

/** Packets are cut from a slab and never overwritten, since a socket may still be holding one. */
let slab = Buffer.allocUnsafeSlow(SLAB_BYTES);
let start = 0;
let at = 0;

export function encodeQuery(transaction: Buffer, { method, target, scrape }: Question, asker: Asker): Buffer {
  text('d1:ad2:id');
  string(asker.id);
  if (target) {
    text(method === 'get_peers' ? '9:info_hash' : '6:target');
    string(target);
  }
  // Only get_peers scrapes, so the keys stay sorted.
  if (scrape) text('6:scrapei1e');
  if (target && asker.wantsBoth) text('4:wantl2:n42:n6e');
  text(`e1:q${method.length}:${method}${asker.readOnly ? '2:roi1e' : ''}`);
  return finish(transaction, QUERY_END);
}

export function encodeAnswer(transaction: Buffer, to: Endpoint, answer: Answer): Buffer {
  const { id, nodes, nodes6, token, values, sample } = answer;
  text('d2:ip');
  length(ADDRESS_BYTES[familyOf(to.address)] + 2);
  at = slab.writeUInt16BE(to.port, writeAddress(slab, at, to.address));
  text('1:rd2:id');
  string(id);
  if (sample) text(`8:intervali${sample.intervalSeconds}e`);
  if (nodes) contacts('5:nodes', nodes);
  if (nodes6) contacts('6:nodes6', nodes6);
  if (sample) {
    text(`3:numi${sample.stored}e7:samples`);
    const hashes = sample.hashes.slice(0, (room() - 4) / HASH_BYTES).join('');
    text(`${hashes.length}:${hashes}`);
  }
  if (token !== undefined) {
    text('5:token4:');
    at = slab.writeInt32BE(token, at);
  }
  if (values?.length) {
    text('6:valuesl');
    for (const value of values) if (room() > value.length + 4) text(`${value.length}:${value}`);
    text('e');
  }
  text('e');
  return finish(transaction, REPLY_END);
}

export function encodeError(transaction: Buffer, code: number, message: string): Buffer {
  text(`d1:eli${code}e${message.length}:${message}e`);
  return finish(transaction, ERROR_END);
}

function contacts(key: string, list: readonly { compact: Buffer }[]): void {
  text(key);
  length(list.length * (list[0]?.compact.length ?? 0));
  for (const { compact } of list) bytes(compact);
}

function finish(transaction: Buffer, ending: Buffer): Buffer {
  text('1:t');
  string(transaction);
  bytes(ending);
  const packet = slab.subarray(start, at);
  if (SLAB_BYTES - at < MAX_PACKET_BYTES) [slab, at] = [Buffer.allocUnsafeSlow(SLAB_BYTES), 0];
  start = at;
  return packet;
}

function room(): number {
  return MAX_PACKET_BYTES - (at - start) - CLOSING_BYTES;
}

function string(value: Buffer): void {
  length(value.length);
  bytes(value);
}

/** Up to 999, as nothing in a packet of ours is longer. */
function length(count: number): void {
  if (count >= 100) slab[at++] = ZERO + Math.floor(count / 100);
  if (count >= 10) slab[at++] = ZERO + (Math.floor(count / 10) % 10);
  slab[at++] = ZERO + (count % 10);
  slab[at++] = COLON;
}

function bytes(value: Buffer): void {
  slab.set(value, at);
  at += value.length;
}

function text(latin1: string): void {
  const into = slab;
  const from = at;
  for (let i = 0; i < latin1.length; i++) into[from + i] = latin1.charCodeAt(i);
  at += latin1.length;
}
