import { ABSENT, BencodeScanner, ROOT } from '../bencode.js';
import { FormatError } from '../format-error.js';
import type { Message } from '../krpc.js';

/** As much of a message as it takes to count it, and to tell whether it is worth parsing in full. */
export interface Outline {
  type: Message['type'];
  method: string;
  client: string;
  namesHashes: boolean;
}

const scanner = new BencodeScanner({ depth: 32, values: 32_768 });

/**
 * Accepts exactly what `parseMessage` does, at a fraction of the cost: it makes no Buffer for any field. Most of a
 * capture's messages name no hash, and need nothing more.
 */
export function outlineOf(datagram: Buffer): Outline | undefined {
  if (datagram[0] !== 0x64) return undefined;
  try {
    scanner.scan(datagram);
  } catch (error) {
    if (error instanceof FormatError) return undefined;
    throw error;
  }
  if (scanner.length(scanner.get(ROOT, 't')) < 0) return undefined;
  const version = scanner.text(scanner.get(ROOT, 'v'), 'latin1') ?? '';
  const client = /^[A-Za-z][A-Za-z0-9]/.test(version) ? version.slice(0, 2) : '';
  const type = scanner.get(ROOT, 'y');
  if (scanner.equals(type, 'q')) {
    const method = scanner.text(scanner.get(ROOT, 'q'), 'latin1') ?? '';
    return { type: 'query', method, client, namesHashes: has('a', 'info_hash') };
  }
  if (scanner.equals(type, 'r')) return { type: 'reply', method: '', client, namesHashes: has('r', 'samples') };
  return scanner.equals(type, 'e') ? { type: 'error', method: '', client, namesHashes: false } : undefined;
}

function has(body: string, key: string): boolean {
  return scanner.get(scanner.get(ROOT, body), key) !== ABSENT;
}
