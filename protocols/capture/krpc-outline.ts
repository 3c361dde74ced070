import type { Message } from '../krpc.js';
import { uint8 } from './frame.js';

/** As much of a message as it takes to count it, and to tell whether it is worth parsing in full. */
export interface Outline {
  type: Message['type'];
  method: string;
  client: string;
  mayNameHashes: boolean;
}

const [DICTIONARY, LIST, INTEGER, END, COLON, MINUS, ZERO] = [0x64, 0x6c, 0x69, 0x65, 0x3a, 0x2d, 0x30];
const [KEY_Q, KEY_T, KEY_V, KEY_Y] = [0x71, 0x74, 0x76, 0x79];
const TYPES: Record<string, Message['type'] | undefined> = { q: 'query', r: 'reply', e: 'error' };
const METHODS = ['get_peers', 'find_node', 'ping', 'announce_peer'];
const MAX_DEPTH = 32;
/** Lies past the end of any datagram, so every loop stops at it. */
const INVALID = 2 ** 30;

/** Set by `skipValue`: where the last string's content starts, and whether any key was "samples". */
let stringAt = 0;
let sawSamples = false;

/**
 * Accepts exactly what `parseMessage` does, in one pass that records no spans. Most of a capture's messages name no
 * hash and need nothing more, and parsing them all in full would double a replay's time.
 */
export function outlineOf(datagram: Buffer): Outline | undefined {
  if (datagram[0] !== DICTIONARY) return undefined;
  let hasTransaction: boolean | undefined;
  let letter: string | undefined, method: string | undefined, client: string | undefined;
  let at = 1;
  sawSamples = false;
  while (at < datagram.length && datagram[at] !== END) {
    const valueAt = skipString(datagram, at);
    const key = valueAt - stringAt === 1 ? datagram[stringAt] : undefined;
    at = skipValue(datagram, valueAt, 1);
    if (at === INVALID) return undefined;
    const length = isDigit(uint8(datagram, valueAt)) ? at - stringAt : -1;
    // Of equal keys, the first counts.
    if (key === KEY_T) hasTransaction ??= length >= 0;
    else if (key === KEY_Y) letter ??= length === 1 ? String.fromCharCode(uint8(datagram, stringAt)) : '';
    else if (key === KEY_Q) method ??= length > 0 ? methodAt(datagram, stringAt, length) : '';
    else if (key === KEY_V) client ??= length >= 2 ? clientAt(datagram, stringAt) : '';
  }
  const type = TYPES[letter ?? ''];
  if (at >= datagram.length || !hasTransaction || !type) return undefined;
  if (type !== 'query') return { type, method: '', client: client ?? '', mayNameHashes: sawSamples };
  const mayNameHashes = method === 'get_peers' || method === 'announce_peer';
  return { type, method: method ?? '', client: client ?? '', mayNameHashes };
}

function skipValue(bytes: Buffer, at: number, depth: number): number {
  if (at >= bytes.length) return INVALID;
  const kind = bytes[at];
  if (kind === INTEGER) {
    const digits = (at += bytes[at + 1] === MINUS ? 2 : 1);
    while (isDigit(uint8(bytes, at))) at++;
    return at > digits && bytes[at] === END ? at + 1 : INVALID;
  }
  if (kind !== DICTIONARY && kind !== LIST) return skipString(bytes, at);
  if (depth === MAX_DEPTH) return INVALID;
  for (at++; at < bytes.length && bytes[at] !== END; at = skipValue(bytes, at, depth + 1)) {
    if (kind === LIST) continue;
    at = skipString(bytes, at);
    sawSamples ||= equals(bytes, stringAt, at - stringAt, 'samples');
  }
  return at < bytes.length ? at + 1 : INVALID;
}

function skipString(bytes: Buffer, start: number): number {
  let length = 0;
  let at = start;
  for (; isDigit(uint8(bytes, at)); at++) length = length * 10 + uint8(bytes, at) - ZERO;
  stringAt = at + 1;
  return at > start && bytes[at] === COLON && length <= bytes.length - stringAt ? stringAt + length : INVALID;
}

function methodAt(bytes: Buffer, at: number, length: number): string {
  for (const method of METHODS) if (equals(bytes, at, length, method)) return method;
  return bytes.toString('latin1', at, at + length);
}

function clientAt(bytes: Buffer, at: number): string {
  const first = uint8(bytes, at);
  const second = uint8(bytes, at + 1);
  return isLetter(first) && (isLetter(second) || isDigit(second)) ? String.fromCharCode(first, second) : '';
}

function equals(bytes: Buffer, at: number, length: number, text: string): boolean {
  if (length !== text.length) return false;
  for (let i = 0; i < length; i++) if (bytes[at + i] !== text.charCodeAt(i)) return false;
  return true;
}

function isDigit(byte: number): boolean {
  return byte >= ZERO && byte <= ZERO + 9;
}

function isLetter(byte: number): boolean {
  return (byte | 0x20) >= 0x61 && (byte | 0x20) <= 0x7a;
}
