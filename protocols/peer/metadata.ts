import { hash } from 'node:crypto';
import { FormatError } from '../format-error.js';

export const PIECE_BYTES = 16 * 1024;
/** Real metadata reaches 24 MB, and libtorrent accepts 30 MiB. */
export const MAX_METADATA_BYTES = 32 * 2 ** 20;

/** Collects an `info` dictionary's pieces in any order. Memory follows what has arrived, not the declared size. */
export class MetadataAssembler {
  readonly pieceCount: number;
  private readonly pieces = new Map<number, Buffer>();

  constructor(readonly size: number) {
    if (size < 1 || size > MAX_METADATA_BYTES) throw new FormatError(`metadata of ${size} bytes`);
    this.pieceCount = Math.ceil(size / PIECE_BYTES);
  }

  get isComplete(): boolean {
    return this.pieces.size === this.pieceCount;
  }

  /** Keeps a copy, and says whether the piece is new. Throws a `FormatError` if it doesn't fit the declared size. */
  add(piece: number, data: Buffer): boolean {
    if (piece < 0 || piece >= this.pieceCount) throw new FormatError(`piece ${piece} of ${this.pieceCount}`);
    const length = Math.min(PIECE_BYTES, this.size - piece * PIECE_BYTES);
    if (data.length !== length) throw new FormatError(`piece ${piece} has ${data.length} bytes, not ${length}`);
    if (this.pieces.has(piece)) return false;
    this.pieces.set(piece, Buffer.from(data));
    return true;
  }

  /** The whole dictionary, if it is complete and is the one that `infohash` names. */
  verified(infohash: string): Buffer | undefined {
    if (!this.isComplete) return undefined;
    const info = Buffer.allocUnsafe(this.size);
    for (const [piece, data] of this.pieces) info.set(data, piece * PIECE_BYTES);
    return matchesInfohash(info, infohash) ? info : undefined;
  }
}

/** A hash doesn't say whether it is SHA-1 or a v2 torrent's SHA-256 cut to 20 bytes. */
export function matchesInfohash(info: Buffer, infohash: string): boolean {
  return hash('sha1', info) === infohash || hash('sha256', info).slice(0, 40) === infohash;
}
