import { compress } from 'lz4-napi';
import { cityHash128 } from './city-hash.js';

const LZ4 = 0x82;
const [CHECKSUM_BYTES, HEADER_BYTES] = [16, 9];
/** A checksum is computed in one go, on a thread that has other visitors. */
const FRAME_BYTES = 2 ** 16;
/** The library writes the plain length before its block. */
const LENGTH_BYTES = 4;

/** ClickHouse's own compression, which its JDBC driver asks for by default. */
export async function* compressedFrames(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
): AsyncIterable<Buffer> {
  for await (const chunk of chunks) {
    for (let start = 0; start < chunk.length; start += FRAME_BYTES) {
      const plain = chunk.subarray(start, start + FRAME_BYTES);
      const block = (await compress(plain)).subarray(LENGTH_BYTES);
      const frame = Buffer.concat([Buffer.alloc(CHECKSUM_BYTES + HEADER_BYTES), block]);
      const checked = frame.subarray(CHECKSUM_BYTES);
      checked.writeUInt32LE(plain.length, checked.writeUInt32LE(checked.length, checked.writeUInt8(LZ4)));
      cityHash128(checked).forEach((half, index) => frame.writeBigUInt64LE(half, 8 * index));
      yield frame;
    }
  }
}
