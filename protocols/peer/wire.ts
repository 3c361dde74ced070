import bencode from 'bencode';
import { FormatError } from '../format-error.js';

export const PROTOCOL = Buffer.from('\x13BitTorrent protocol', 'latin1');
const HANDSHAKE_BYTES = 68;
const [EXTENSION_BYTE, EXTENSION_BIT] = [25, 0x10];
const [INFOHASH_AT, PEER_ID_AT] = [28, 48];
const EXTENDED = 20;
/** A metadata piece is 16 KiB, and the other extended messages are smaller. Longer ones are skipped. */
const MAX_EXTENDED_BYTES = 64 * 1024;
/** Above the bitfield of the largest torrent, so that bytes which are no messages show themselves soon. */
const MAX_MESSAGE_BYTES = 4 * 2 ** 20;

export interface Handshake {
  infohash: string;
  /** Whether the sender speaks BEP 10. */
  extensions: boolean;
}

export interface WireListener {
  handshake(handshake: Handshake): void;
  /** A BEP 10 message. `payload` may share memory with the pushed bytes, so copy what must outlast the call. */
  extended(id: number, payload: Buffer): void;
}

type Part = 'handshake' | 'length' | 'type' | 'extended';

/** Reads one direction of a plaintext peer connection, cut anywhere. It keeps at most one extended message. */
export class WireReader {
  private part: Part = 'handshake';
  private partBytes = HANDSHAKE_BYTES;
  private partial: Buffer | undefined;
  private filled = 0;
  private bodyBytes = 0;
  private toSkip = 0;

  constructor(private readonly listener: WireListener) {}

  /** Throws a `FormatError` if the bytes are not the peer protocol. The reader is of no use after that. */
  push(chunk: Buffer): void {
    if (this.part === 'handshake') this.checkProtocol(chunk);
    for (let at = 0; at < chunk.length;) {
      const taken = Math.min(this.toSkip || this.partBytes - this.filled, chunk.length - at);
      if (this.toSkip > 0) this.toSkip -= taken;
      else if (taken === this.partBytes) this.read(chunk, at);
      else this.collect(chunk, at, taken);
      at += taken;
    }
  }

  private checkProtocol(chunk: Buffer): void {
    const length = Math.min(PROTOCOL.length - this.filled, chunk.length);
    if (length > 0 && chunk.compare(PROTOCOL, this.filled, this.filled + length, 0, length) !== 0) {
      throw new FormatError('not a BitTorrent handshake');
    }
  }

  private collect(chunk: Buffer, at: number, length: number): void {
    const partial = (this.partial ??= Buffer.allocUnsafe(this.partBytes));
    this.filled += chunk.copy(partial, this.filled, at, at + length);
    if (this.filled < this.partBytes) return;
    this.partial = undefined;
    this.filled = 0;
    this.read(partial, 0);
  }

  private read(bytes: Buffer, at: number): void {
    switch (this.part) {
      case 'handshake':
        this.expect('length', 4);
        return this.listener.handshake({
          infohash: bytes.toString('hex', at + INFOHASH_AT, at + PEER_ID_AT),
          extensions: (bytes.readUInt8(at + EXTENSION_BYTE) & EXTENSION_BIT) !== 0,
        });
      case 'length':
        this.bodyBytes = bytes.readUInt32BE(at) - 1;
        if (this.bodyBytes >= MAX_MESSAGE_BYTES) throw new FormatError(`a message of ${this.bodyBytes + 1} bytes`);
        // An empty message only keeps the connection alive.
        return this.bodyBytes < 0 ? undefined : this.expect('type', 1);
      case 'type':
        if (bytes[at] === EXTENDED && this.bodyBytes > 0 && this.bodyBytes <= MAX_EXTENDED_BYTES) {
          return this.expect('extended', this.bodyBytes);
        }
        this.toSkip = this.bodyBytes;
        return this.expect('length', 4);
      case 'extended':
        this.expect('length', 4);
        return this.listener.extended(bytes.readUInt8(at), bytes.subarray(at + 1, at + this.bodyBytes));
    }
  }

  private expect(part: Part, bytes: number): void {
    this.part = part;
    this.partBytes = bytes;
  }
}

/** A handshake that offers BEP 10 and nothing else. */
export function encodeHandshake(infohash: string, peerId: Buffer): Buffer {
  const bytes = Buffer.allocUnsafe(HANDSHAKE_BYTES).fill(0);
  bytes.set(PROTOCOL);
  bytes[EXTENSION_BYTE] = EXTENSION_BIT;
  bytes.write(infohash, INFOHASH_AT, 'hex');
  bytes.set(peerId, PEER_ID_AT);
  return bytes;
}

/** An extended message (BEP 10) around a dictionary. */
export function encodeExtended(id: number, dictionary: object): Buffer {
  const payload = bencode.encode(dictionary);
  const bytes = Buffer.allocUnsafe(6 + payload.length);
  bytes.writeUInt32BE(2 + payload.length);
  bytes[4] = EXTENDED;
  bytes[5] = id;
  bytes.set(payload, 6);
  return bytes;
}
