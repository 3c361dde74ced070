import { randomBytes } from 'node:crypto';
import type { Clock } from '../../base/clock.js';
import { FormatError } from '../format-error.js';
import type { Semaphore } from '../../base/semaphore.js';
import { EncryptedStream } from './encryption.js';
import type { PeerFailure } from './failure.js';
import type { Link, LinkListener } from './link.js';
import {
  encodeExtensionHandshake,
  encodeMetadataRequest,
  EXTENSION_HANDSHAKE_ID,
  readExtensionHandshake,
  readMetadataMessage,
} from './metadata-messages.js';
import { MetadataAssembler, PIECE_BYTES } from './metadata.js';
import { encodeHandshake, WireReader, type Handshake, type WireListener } from './wire.js';

const PEER_ID = Buffer.from(`-WR0100-${randomBytes(6).toString('hex')}`);
const OUR_METADATA_ID = 1;
const OUR_EXTENSIONS = encodeExtensionHandshake(OUR_METADATA_ID);
/** With more than ten pieces waiting to be sent, libtorrent puts the rest off for a second. */
const PIECES_IN_FLIGHT = 8;
/** Smaller metadata doesn't wait for the byte budget, so peers that claim huge sizes can't hold up the usual torrent. */
const UNBUDGETED_BYTES = PIECES_IN_FLIGHT * PIECE_BYTES;
/** Each piece earns this much more time, so a peer can't keep a connection by dripping. */
const MS_PER_PIECE = 2000;

export interface ExchangeLimits {
  clock: Clock;
  connectMs: number;
  /** For the handshakes, and for each piece. */
  replyMs: number;
  maxBytes: number;
  bytesInFlight: Semaphore;
  onOpen?: (() => void) | undefined;
}

/** How far a connection got: nowhere, open, through the key exchange, or to the peer's handshake. */
export type Reached = 'nothing' | 'transport' | 'key' | 'handshake';

export interface ExchangeResult {
  /** Verified metadata, or why there is none. */
  outcome: Buffer | PeerFailure;
  reached: Reached;
  /** The peer hung up on this connection's random key, and may take another. */
  wasUnlucky: boolean;
}

/** Fetches a torrent's metadata over one connection (BEP 9 and 10). It never asks for content. */
export class MetadataExchange implements LinkListener, WireListener {
  private readonly reader = new WireReader(this);
  private readonly link: Link;
  private readonly encryption: EncryptedStream | undefined;
  private reached: Reached = 'nothing';
  private hasEnded = false;
  private outgoing: Buffer[] = [];
  private peerMetadataId: number | undefined;
  private assembler: MetadataAssembler | undefined;
  private requested = 0;
  private deadline = 0;
  private cancelWait: (() => void) | undefined;
  private reservedBytes = 0;

  constructor(
    private readonly infohash: string,
    encrypted: boolean,
    dial: (listener: LinkListener) => Link,
    private readonly limits: ExchangeLimits,
    private readonly done: (result: ExchangeResult) => void,
  ) {
    const send = (bytes: Buffer): void => this.link.write(bytes);
    this.encryption = encrypted ? new EncryptedStream(infohash, encodeHandshake(infohash, PEER_ID), send) : undefined;
    this.link = dial(this);
    this.allow(limits.connectMs);
  }

  opened(): void {
    this.reached = 'transport';
    this.limits.onOpen?.();
    this.allow(this.limits.replyMs);
    if (this.encryption) this.encryption.start();
    else this.link.write(encodeHandshake(this.infohash, PEER_ID));
  }

  data(chunk: Buffer): void {
    try {
      const plain = this.encryption?.decrypt(chunk) ?? chunk;
      if (this.encryption?.hasKey && this.reached === 'transport') this.reached = 'key';
      this.reader.push(plain);
      this.flush();
    } catch (error) {
      if (!(error instanceof FormatError)) throw error;
      this.ended('bad reply');
    }
  }

  ended(outcome: Buffer | PeerFailure): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    this.cancelWait?.();
    this.link.close();
    if (this.reservedBytes > 0) this.limits.bytesInFlight.give(this.reservedBytes);
    const wasUnlucky = outcome === 'hung up' && this.reached === 'key' && this.encryption?.hasShortSecret === true;
    this.done({ outcome, reached: this.reached, wasUnlucky });
  }

  handshake({ infohash, extensions }: Handshake): void {
    this.reached = 'handshake';
    if (infohash !== this.infohash) this.ended('bad reply');
    else if (!extensions) this.ended('no metadata');
    else this.outgoing.push(OUR_EXTENSIONS);
  }

  extended(id: number, payload: Buffer): void {
    if (this.hasEnded) return;
    if (id === EXTENSION_HANDSHAKE_ID && this.peerMetadataId === undefined) this.considerOffer(payload);
    else if (id === OUR_METADATA_ID && this.assembler) this.takePiece(this.assembler, payload);
  }

  private considerOffer(payload: Buffer): void {
    const { metadataId, metadataSize: size } = readExtensionHandshake(payload);
    if (metadataId === undefined || size === undefined) return this.ended('no metadata');
    if (size > this.limits.maxBytes) return this.ended('too large');
    this.peerMetadataId = metadataId;
    if (size <= UNBUDGETED_BYTES) return this.startTransfer(size);
    // The wait is ours, so it doesn't count against the peer.
    this.cancelWait?.();
    const withdraw = this.limits.bytesInFlight.request(size, () => {
      this.reservedBytes = size;
      this.startTransfer(size);
      this.flush();
    });
    if (this.reservedBytes === 0) this.cancelWait = withdraw;
  }

  private startTransfer(size: number): void {
    this.assembler = new MetadataAssembler(size);
    this.allow(this.limits.replyMs);
    for (let n = 0; n < PIECES_IN_FLIGHT; n++) this.requestNext(this.assembler);
  }

  private takePiece(assembler: MetadataAssembler, payload: Buffer): void {
    const { type, piece, data } = readMetadataMessage(payload);
    if (type === 'reject') return this.ended('no metadata');
    if (type !== 'data' || !assembler.add(piece, data)) return;
    if (assembler.isComplete) return this.ended(assembler.verified(this.infohash) ?? 'bad hash');
    this.allow(Math.min(this.deadline - this.limits.clock.now() + MS_PER_PIECE, this.limits.replyMs));
    this.requestNext(assembler);
  }

  private requestNext({ pieceCount }: MetadataAssembler): void {
    if (this.peerMetadataId === undefined || this.requested === pieceCount) return;
    this.outgoing.push(encodeMetadataRequest(this.peerMetadataId, this.requested++));
  }

  /** All that one read calls for leaves in one write. */
  private flush(): void {
    if (this.hasEnded || this.outgoing.length === 0) return;
    const bytes = Buffer.concat(this.outgoing);
    this.outgoing = [];
    this.link.write(this.encryption?.encrypt(bytes) ?? bytes);
  }

  private allow(ms: number): void {
    const { clock } = this.limits;
    this.cancelWait?.();
    this.deadline = clock.now() + ms;
    this.cancelWait = clock.after(ms, () => this.ended('timed out'));
  }
}
