import TinyQueue from 'tinyqueue';

interface Piece {
  offset: number;
  bytes: Buffer;
  span: number;
}

/** Roughly what keeping a piece costs besides its bytes, so that a bound on memory holds for tiny pieces too. */
const PIECE_OVERHEAD = 200;

/** Puts pieces that come late, twice or overlapping back into one run of bytes. It copies only those that must wait. */
export class OrderedBytes {
  /** The offset of the first byte not yet given. */
  next = 0;
  heldBytes = 0;
  private held: TinyQueue<Piece> | undefined;

  constructor(private readonly give: (bytes: Buffer) => void) {}

  /** `span` is how many offsets the piece takes: one a byte, or 1 where whole packets are numbered. */
  add(offset: number, bytes: Buffer, span = bytes.length): void {
    if (offset <= this.next) {
      this.giveNew(offset, bytes, span);
      this.giveHeld();
    } else if (span > 0) {
      this.held ??= new TinyQueue<Piece>([], (a, b) => a.offset - b.offset);
      this.held.push({ offset, bytes: Buffer.from(bytes), span });
      this.heldBytes += bytes.length + PIECE_OVERHEAD;
    }
  }

  discardHeld(): void {
    this.held = undefined;
    this.heldBytes = 0;
  }

  private giveHeld(): void {
    for (let piece = this.held?.peek(); piece && piece.offset <= this.next; piece = this.held?.peek()) {
      this.held?.pop();
      this.heldBytes -= piece.bytes.length + PIECE_OVERHEAD;
      this.giveNew(piece.offset, piece.bytes, piece.span);
    }
  }

  private giveNew(offset: number, bytes: Buffer, span: number): void {
    const known = this.next - offset;
    if (known >= span) return;
    this.next = offset + span;
    this.give(known === 0 ? bytes : bytes.subarray(known));
  }
}
