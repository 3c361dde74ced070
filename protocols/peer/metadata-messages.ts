import { BencodeScanner, ROOT } from '../bencode.js';
import { FormatError } from '../format-error.js';
import { encodeExtended } from './wire.js';

export const EXTENSION_HANDSHAKE_ID = 0;

export interface ExtensionHandshake {
  /** The id under which the sender wants to receive `ut_metadata` messages, if it takes them. */
  metadataId: number | undefined;
  /** Stated only by a sender that has the metadata. */
  metadataSize: number | undefined;
}

export interface MetadataMessage {
  type: 'request' | 'data' | 'reject' | 'unknown';
  piece: number;
  totalSize: number | undefined;
  /** What follows the dictionary, sharing memory with the payload. */
  data: Buffer;
}

const TYPES = ['request', 'data', 'reject'] as const;
const scanner = new BencodeScanner({ depth: 8, values: 1024 });

/** Reads extended message 0 (BEP 10), or throws a `FormatError`. */
export function readExtensionHandshake(payload: Buffer): ExtensionHandshake {
  scanner.scan(payload);
  const id = scanner.integer(scanner.get(scanner.get(ROOT, 'm'), 'ut_metadata')) ?? 0;
  const size = scanner.integer(scanner.get(ROOT, 'metadata_size')) ?? 0;
  return { metadataId: id > 0 && id < 256 ? id : undefined, metadataSize: size > 0 ? size : undefined };
}

/** Reads a `ut_metadata` message (BEP 9), or throws a `FormatError`. */
export function readMetadataMessage(payload: Buffer): MetadataMessage {
  const end = scanner.scan(payload);
  const type = scanner.integer(scanner.get(ROOT, 'msg_type'));
  if (type === undefined) throw new FormatError('a metadata message without a type');
  return {
    type: TYPES[type] ?? 'unknown',
    piece: scanner.integer(scanner.get(ROOT, 'piece')) ?? -1,
    totalSize: scanner.integer(scanner.get(ROOT, 'total_size')),
    data: payload.subarray(end),
  };
}

export function encodeExtensionHandshake(metadataId: number): Buffer {
  return encodeExtended(EXTENSION_HANDSHAKE_ID, { m: { ut_metadata: metadataId }, v: 'Weir' });
}

export function encodeMetadataRequest(metadataId: number, piece: number): Buffer {
  return encodeExtended(metadataId, { msg_type: TYPES.indexOf('request'), piece });
}
