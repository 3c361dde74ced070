import { gunzipSync, gzipSync } from 'node:zlib';
import { KafkaFailure } from './failure.js';

/** One producer's batch, unpacked. Producers' defaults are 1 MiB or less. */
export const MAX_BATCH_BYTES = 128 * 2 ** 20;

export interface Codec {
  compress?(encoder: { buffer: Buffer }): Promise<Buffer>;
  decompress(packed: Buffer): Promise<Buffer>;
}

/** Java's producer frames snappy blocks as its library does. librdkafka writes one bare block. */
const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const XERIAL_HEADER_BYTES = 16;

async function* snappy(packed: Buffer): AsyncIterable<Uint8Array> {
  const { uncompress } = await import('snappyjs');
  if (!packed.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) {
    yield uncompress(packed, MAX_BATCH_BYTES);
    return;
  }
  for (let at = XERIAL_HEADER_BYTES; at < packed.length;) {
    const end = at + 4 + packed.readUInt32BE(at);
    yield uncompress(packed.subarray(at + 4, end), MAX_BATCH_BYTES);
    at = end;
  }
}

async function* lz4(packed: Buffer): AsyncIterable<Uint8Array> {
  const { decompressFrame } = await import('lz4-napi');
  yield await decompressFrame(packed);
}

/** Four bytes of zstd can stand for 128 KiB, so it is fed in small pieces and measured in between. */
const ZSTD_PIECE_BYTES = 2048;

async function* zstd(packed: Buffer): AsyncIterable<Uint8Array> {
  const { Decompress } = await import('fzstd');
  const blocks: Uint8Array[] = [];
  const stream = new Decompress((block) => blocks.push(block));
  for (let at = 0; at < packed.length; at += ZSTD_PIECE_BYTES) {
    stream.push(packed.subarray(at, at + ZSTD_PIECE_BYTES), at + ZSTD_PIECE_BYTES >= packed.length);
    yield* blocks.splice(0);
  }
}

/** Synchronous, like packing: a batch takes less time than the trip to a worker thread and back. */
function gunzip(packed: Buffer): Uint8Array[] {
  return [gunzipSync(packed, { maxOutputLength: MAX_BATCH_BYTES, chunkSize: 2 ** 16 })];
}

function reader(name: string, unpack: (packed: Buffer) => AsyncIterable<Uint8Array> | Uint8Array[]): Codec {
  return {
    async decompress(packed) {
      const blocks: Uint8Array[] = [];
      let bytes = 0;
      try {
        for await (const block of unpack(packed)) {
          if ((bytes += block.length) > MAX_BATCH_BYTES) throw new Error(`it is over ${MAX_BATCH_BYTES / 2 ** 20} MiB`);
          blocks.push(block);
        }
      } catch (error) {
        throw new KafkaFailure(`can't unpack a batch compressed with ${name}: ${(error as Error).message}`, false);
      }
      return Buffer.concat(blocks);
    },
  };
}

/** By the number that a batch's attributes give. */
export const CODECS: Record<number, Codec> = {
  // Hashes barely shrink, so a higher level costs time for little.
  1: { ...reader('gzip', gunzip), compress: ({ buffer }) => Promise.resolve(gzipSync(buffer, { level: 1 })) },
  2: reader('snappy', snappy),
  3: reader('lz4', lz4),
  4: reader('zstd', zstd),
};
