import fc from 'fast-check';
import snappy from 'snappyjs';
import { expect, it } from 'vitest';
import { CODECS } from '../../../protocols/kafka/codecs.js';

it("reads snappy in the frames of Java's producer", async () => {
  const frame = (text) => {
    const block = snappy.compress(Buffer.from(text));
    return Buffer.concat([Buffer.from([0, 0, 0, block.length]), block]);
  };
  const header = Buffer.from('82534e41505059000000000100000001', 'hex');
  expect(String(await CODECS[2].decompress(Buffer.concat([header, frame('one '), frame('two')])))).toBe('one two');
});

it('refuses a batch that unpacks without end', async () => {
  // A zstd frame of blocks that each repeat one byte 131,072 times.
  const bomb = Buffer.from(`28b52ffd0038${'02001000'.repeat(100_000)}`, 'hex');
  await expect(CODECS[4].decompress(bomb)).rejects.toThrow('compressed with zstd: it is over 128 MiB');
});

it.each([
  [1, 'gzip', '1f8b08'],
  [2, 'snappy', '82534e41505059000000000100000001'],
  [3, 'lz4', '04224d18604082'],
  [4, 'zstd', '28b52ffd0038'],
])('unpacks damaged bytes or names the codec: %i, %s', async (type, name, magic) => {
  const property = fc.asyncProperty(fc.uint8Array({ minLength: 8, maxLength: 60 }), async (bytes) => {
    const result = await CODECS[type].decompress(Buffer.concat([Buffer.from(magic, 'hex'), bytes])).catch(String);
    expect(Buffer.isBuffer(result) || result.includes(`compressed with ${name}`)).toBe(true);
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});
