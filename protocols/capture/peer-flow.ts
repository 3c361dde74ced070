import { FormatError } from '../format-error.js';
import { PROTOCOL, WireReader, type WireListener } from '../peer/wire.js';
import { OrderedBytes } from './ordered-bytes.js';

/** Above Linux's largest receive window, which is the most that can arrive behind a lost segment. */
const MAX_HELD_BYTES = 8 * 2 ** 20;
/** Without a SYN, a flow starts at its handshake, which this many segments may overtake. */
const MAX_EARLY_SEGMENTS = 8;

/** TCP numbers bytes with 32 bits, and uTP numbers packets with 16. */
export type Transport = 'tcp' | 'utp';

/** One direction of a connection, read as the peer protocol for as long as it is that. */
export class PeerFlow {
  /** The sequence number of the first byte. */
  first: number | undefined;
  /** Some of what was sent could not be read. */
  private isBroken = false;
  private reader: WireReader | undefined;
  private readonly order = new OrderedBytes((bytes) => this.read(bytes));
  private early: { sequence: number; bytes: Buffer }[] = [];
  private earlyBytes = 0;
  private finalSequence: number | undefined;

  constructor(
    private readonly transport: Transport,
    listener: WireListener,
  ) {
    this.reader = new WireReader(listener);
  }

  get heldBytes(): number {
    return this.order.heldBytes + this.earlyBytes;
  }

  get isWhole(): boolean {
    return !this.isBroken && this.heldBytes === 0 && this.missingAtEnd() <= 0;
  }

  get wantsBytes(): boolean {
    return this.reader !== undefined;
  }

  start(sequence: number): void {
    const { early } = this;
    this.first = sequence;
    this.early = [];
    this.earlyBytes = 0;
    for (const segment of early) this.add(segment.sequence, segment.bytes);
  }

  add(sequence: number, bytes: Buffer): void {
    if (!this.reader) return;
    if (this.first === undefined) {
      const length = Math.min(bytes.length, PROTOCOL.length);
      if (bytes.compare(PROTOCOL, 0, length, 0, length) !== 0) return this.keepEarly(sequence, bytes);
      this.start(sequence);
    }
    this.order.add(this.order.next + this.ahead(sequence), bytes, this.transport === 'tcp' ? bytes.length : 1);
    if (this.order.heldBytes > MAX_HELD_BYTES) this.abandon();
  }

  /** A FIN: nothing is sent from `sequence` on, though earlier bytes may still come. */
  finishAt(sequence: number): void {
    this.finalSequence = sequence;
  }

  abandon(): void {
    this.isBroken = true;
    this.reader = undefined;
    this.order.discardHeld();
    this.early = [];
    this.earlyBytes = 0;
  }

  private missingAtEnd(): number {
    return this.finalSequence === undefined || this.first === undefined ? 0 : this.ahead(this.finalSequence);
  }

  /** Sequence numbers wrap around, so the nearer of the two distances is meant. */
  private ahead(sequence: number): number {
    const unusedBits = this.transport === 'tcp' ? 0 : 16;
    return ((sequence - (this.first ?? 0) - this.order.next) << unusedBits) >> unusedBits;
  }

  private keepEarly(sequence: number, bytes: Buffer): void {
    if (this.early.length === MAX_EARLY_SEGMENTS) return this.abandon();
    this.early.push({ sequence, bytes: Buffer.from(bytes) });
    this.earlyBytes += bytes.length;
  }

  private read(bytes: Buffer): void {
    try {
      this.reader?.push(bytes);
    } catch (error) {
      if (!(error instanceof FormatError)) throw error;
      this.abandon();
    }
  }
}
