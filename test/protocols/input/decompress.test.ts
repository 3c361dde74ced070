import { execFileSync } from 'node:child_process';
import { constants, gunzipSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { FormatError, TruncatedError } from '../../../protocols/format-error.js';
import { decompressed, decompressWhole } from '../../../protocols/input/decompress.js';
import { inChunks, zstdOf } from '../../support/compression.js';
import { fileWith } from '../../support/weir.js';

const plain = Buffer.from(Array.from({ length: 120_000 }, (_, index) => index).join());
const zipped = gzipSync(plain);

async function read(bytes, size) {
  const chunks = [];
  try {
    for await (const chunk of decompressed(inChunks(bytes, size))) chunks.push(chunk);
    return { text: Buffer.concat(chunks).toString() };
  } catch (error) {
    return { text: Buffer.concat(chunks).toString(), error };
  }
}

it('gives all that gzip data holds wherever it is cut, and says that it was', async () => {
  const length = fc.oneof(fc.integer({ min: 2, max: zipped.length - 1 }), fc.constantFrom(5, zipped.length - 3));
  const property = fc.asyncProperty(length, fc.constantFrom(4096, 65536, 2 ** 20), async (length, size) => {
    const part = zipped.subarray(0, length);
    const { text, error } = await read(part, size);
    expect(error).toBeInstanceOf(TruncatedError);
    expect(text === gunzipSync(part, { finishFlush: constants.Z_SYNC_FLUSH }).toString()).toBe(true);
    expect(() => decompressWhole(part, plain.length)).toThrow(TruncatedError);
  });
  await fc.assert(property, { seed: 4, numRuns: 30 });
});

it('reads any members and padding, in chunks of any size and whole', async () => {
  // The gzip command puts the file's name in the header.
  const named = execFileSync('gzip', ['-c', fileWith('name.txt', 'first')]);
  const padding = fc.constantFrom('', '\n', '\0\0\0', '<!-- 0.01 s -->\n');
  const property = fc.asyncProperty(
    fc.array(fc.string()),
    padding,
    fc.integer({ min: 1, max: 60 }),
    async (texts, tail, size) => {
      const bytes = Buffer.concat([named, ...texts.map((text) => gzipSync(text)), Buffer.from(tail)]);
      const text = ['first', ...texts].join('');
      expect(await read(bytes, size)).toEqual({ text });
      expect(decompressWhole(bytes, 1000).toString()).toBe(text);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

it('gives the data and then a fault for a wrong checksum, and for lines that were appended', async () => {
  const wrong = Buffer.from(zipped).fill(0, zipped.length - 8, zipped.length - 4);
  expect((await read(wrong, 65536)).error).toEqual(new FormatError('damaged gzip data: incorrect data check'));
  expect(await read(Buffer.concat([gzipSync('one'), Buffer.from('two')]), 100)).toEqual({
    text: 'one',
    error: new FormatError('other bytes follow its gzip data, and were not read'),
  });
});

it('refuses endless empty members in memory', () => {
  expect(() => decompressWhole(Buffer.concat(Array(20_000).fill(gzipSync(''))), 1000)).toThrow('over 10000 members');
});

it.each([gzipSync, zstdOf])('stops at its bound (%#)', (compress) => {
  expect(decompressWhole(compress(plain), plain.length).length).toBe(plain.length);
  expect(() => decompressWhole(compress(plain), 2 ** 19)).toThrow('it is over 0.5 MiB once decompressed');
});
