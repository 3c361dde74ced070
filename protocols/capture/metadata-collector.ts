import { LRUCache } from 'lru-cache';
import { FormatError } from '../format-error.js';
import { EXTENSION_HANDSHAKE_ID, readExtensionHandshake, readMetadataMessage } from '../peer/metadata-messages.js';
import { MAX_METADATA_BYTES, MetadataAssembler } from '../peer/metadata.js';
import type { WireListener } from '../peer/wire.js';

interface Assembly {
  assembler: MetadataAssembler;
  bytes: number;
}

const MAX_ASSEMBLIES = 4096;
/** The largest metadata, held for its sender and for its torrent, and space for others meanwhile. */
const MAX_BYTES = 3 * MAX_METADATA_BYTES;

/**
 * Picks BEP 9 pieces out of peers' streams. A client may ask several peers for a piece each, so pieces are joined
 * across streams. They are also joined for each stream alone, so that a peer that lies can't spoil an honest one's.
 */
export class MetadataCollector {
  private readonly assemblies = new LRUCache<string, Assembly>({
    max: MAX_ASSEMBLIES,
    maxSize: MAX_BYTES,
    sizeCalculation: ({ bytes }) => bytes,
  });
  private streams = 0;

  constructor(
    private readonly verified: (info: Buffer) => void,
    private readonly mismatched: () => void,
  ) {}

  /** Listens to what one peer sends. */
  listen(onHandshake: () => void): WireListener {
    const stream = this.streams++;
    let infohash = '';
    let statedSize: number | undefined;
    const extended = (id: number, payload: Buffer): void => {
      if (id === EXTENSION_HANDSHAKE_ID) {
        statedSize = readExtensionHandshake(payload).metadataSize ?? statedSize;
        return;
      }
      // The other side chose the id, and may not be in the capture. The hash decides in the end.
      if (!payload.includes('8:msg_type')) return;
      const { type, piece, totalSize = statedSize, data } = readMetadataMessage(payload);
      if (type === 'data' && totalSize !== undefined) this.add(stream, infohash, totalSize, piece, data);
    };
    return {
      handshake(handshake) {
        infohash = handshake.infohash;
        onHandshake();
      },
      extended(id, payload) {
        try {
          extended(id, payload);
        } catch (error) {
          // Another extension's message, or a piece that doesn't fit. The stream itself is still sound.
          if (!(error instanceof FormatError)) throw error;
        }
      },
    };
  }

  private add(stream: number, infohash: string, size: number, piece: number, data: Buffer): void {
    const torrentKey = `${infohash}/${size}`;
    const own = this.completed(`${torrentKey}/${stream}`, size, piece, data);
    const ownInfo = own?.verified(infohash);
    if (ownInfo) this.assemblies.delete(torrentKey);
    const info = ownInfo ?? this.completed(torrentKey, size, piece, data)?.verified(infohash);
    if (info) this.verified(info);
    else if (own) this.mismatched();
  }

  /** Adds a piece, and gives the assembler if that was the last. */
  private completed(key: string, size: number, piece: number, data: Buffer): MetadataAssembler | undefined {
    const { assembler, bytes } = this.assemblies.get(key) ?? { assembler: new MetadataAssembler(size), bytes: 0 };
    if (!assembler.add(piece, data)) return undefined;
    if (assembler.isComplete) {
      this.assemblies.delete(key);
      return assembler;
    }
    this.assemblies.set(key, { assembler, bytes: bytes + data.length });
    return undefined;
  }
}
