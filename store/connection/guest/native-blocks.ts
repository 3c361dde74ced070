// A server writes Native in the revision that its client names, but the embedded engine writes only revision 0. The
// format Buffers has the same bytes for each column behind their length, so the rest can be put around them unread.

import { Bytes } from '../native/bytes.js';

/** Field 1: these are no overflow rows. Field 2: they are in no bucket. Then the end of the fields. */
const BLOCK_INFO = Buffer.from('0100' + '02ffffffff' + '00', 'hex');
/** From this revision on, a byte says whether a column is stored in a special way. */
const WITH_SERIALIZATION_FLAG = 54_454;
const NUMBER_BYTES = 8;

/** Turns a result in Buffers into Native, without holding a block. */
export async function* asNativeBlocks(
  buffers: AsyncIterable<Uint8Array>,
  columns: readonly { name: string; type: string }[],
  revision: number,
): AsyncIterable<Uint8Array> {
  const flag = Buffer.alloc(revision >= WITH_SERIALIZATION_FLAG ? 1 : 0);
  // Each block has its counts of columns and rows, and then each column's length and bytes.
  const numbersInBlock = 2 + columns.length;
  let [numbersRead, toPass] = [0, 0];
  let number = Buffer.alloc(0);
  for await (let chunk of buffers) {
    while (chunk.length > 0) {
      const part = chunk.subarray(0, toPass || NUMBER_BYTES - number.length);
      chunk = chunk.subarray(part.length);
      if (toPass > 0) {
        toPass -= part.length;
        yield part;
        continue;
      }
      number = Buffer.concat([number, part]);
      if (number.length < NUMBER_BYTES) continue;
      const [value, place] = [Number(number.readBigUInt64LE()), numbersRead++ % numbersInBlock];
      number = Buffer.alloc(0);
      const column = columns[place - 2];
      if (place === 0 && value !== columns.length) throw new Error("the result's columns are not those described");
      if (place === 0) yield BLOCK_INFO;
      if (column) toPass = value;
      yield column
        ? Buffer.concat([new Bytes().string(column.name).string(column.type).toBuffer(), flag])
        : new Bytes().count(value).toBuffer();
    }
  }
}
