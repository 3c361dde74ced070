import { gzipSync } from 'node:zlib';
import { decompressWhole, isCompressed } from '../input/decompress.js';
import { KafkaFailure } from './failure.js';

/** One producer's batch, decompressed. Producers' defaults are 1 MiB or less. */
export const MAX_BATCH_BYTES = 128 * 2 ** 20;

export interface Codec {
  compress?(encoder: { buffer: Buffer }): Promise<Buffer>;
  decompress(compressed: Buffer): Promise<Buffer>;
}

/** Java's producer frames snappy blocks as its library does. librdkafka writes one bare block. */
const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const XERIAL_HEADER_BYTES = 16;

async function* snappy(compressed: Buffer): AsyncIterable<Uint8Array> {
  const { uncompress } = await import('snappyjs');
  if (!compressed.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) {
    yield uncompress(compressed, MAX_BATCH_BYTES);
    return;
  }
  for (let at = XERIAL_HEADER_BYTES; at < compressed.length;) {
    const end = at + 4 + compressed.readUInt32BE(at);
    yield uncompress(compressed.subarray(at + 4, end), MAX_BATCH_BYTES);
    at = end;
  }
}

async function* lz4(compressed: Buffer): AsyncIterable<Uint8Array> {
  const { decompressFrame } = await import('lz4-napi');
  yield await decompressFrame(compressed);
}

/** Synchronous: a batch takes less time than the trip to a worker thread and back. */
function byContent(compressed: Buffer): Uint8Array[] {
  if (!isCompressed(compressed)) throw new Error('it is not in that format');
  return [decompressWhole(compressed, MAX_BATCH_BYTES)];
}

function reader(name: string, read: (compressed: Buffer) => AsyncIterable<Uint8Array> | Uint8Array[]): Codec {
  return {
    async decompress(compressed) {
      const blocks: Uint8Array[] = [];
      let bytes = 0;
      try {
        for await (const block of read(compressed)) {
          if ((bytes += block.length) > MAX_BATCH_BYTES) throw new Error(`it is over ${MAX_BATCH_BYTES / 2 ** 20} MiB`);
          blocks.push(block);
        }
      } catch (error) {
        throw new KafkaFailure(`can't decompress a batch compressed with ${name}: ${(error as Error).message}`, false);
      }
      return Buffer.concat(blocks);
    },
  };
}

/** By the number that a batch's attributes give. */
export const CODECS: Record<number, Codec> = {
  // Hashes barely shrink, so a higher level costs time for little.
  1: { ...reader('gzip', byContent), compress: ({ buffer }) => Promise.resolve(gzipSync(buffer, { level: 1 })) },
  2: reader('snappy', snappy),
  3: reader('lz4', lz4),
  4: reader('zstd', byContent),
};
