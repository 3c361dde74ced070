import { ADDRESS_BYTES, familyOf, writeAddress, type Endpoint } from '../endpoint.js';
import { MAX_PACKET_BYTES, MAX_TRANSACTION_BYTES, VERSION, type Neighbours } from './packets.js';

/** From the end of a reply's body to the end of its packet, at most. */
const CLOSING_BYTES = MAX_TRANSACTION_BYTES + 24;
const [ZERO, COLON] = [0x30, 0x3a];
const SLAB_BYTES = 64 * 1024;
const ENDING = Buffer.from(`1:v4:${VERSION}1:y1:re`);

export interface Answer extends Neighbours {
  token?: number | undefined;
  /** Compact endpoints in latin1. Those that don't fit the packet are left out. */
  values?: readonly string[] | undefined;
}

/** Packets are cut from a slab and never overwritten, since a socket may still be holding one. */
let slab = Buffer.allocUnsafeSlow(SLAB_BYTES);
let start = 0;
let at = 0;

/** A busy node sends little else, so this one packet is written by hand, with its keys in bencode's order. */
export function encodeAnswer(transaction: Buffer, to: Endpoint, answer: Answer): Buffer {
  const { id, nodes, nodes6, token, values } = answer;
  text('d2:ip');
  length(ADDRESS_BYTES[familyOf(to.address)] + 2);
  at = slab.writeUInt16BE(to.port, writeAddress(slab, at, to.address));
  text('1:rd2:id');
  string(id);
  if (nodes) contacts('5:nodes', nodes);
  if (nodes6) contacts('6:nodes6', nodes6);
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
  return finish(transaction);
}

function contacts(key: string, list: readonly { compact: Buffer }[]): void {
  text(key);
  length(list.length * (list[0]?.compact.length ?? 0));
  for (const { compact } of list) bytes(compact);
}

function finish(transaction: Buffer): Buffer {
  text('1:t');
  string(transaction);
  bytes(ENDING);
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
