import fc from 'fast-check';
import { expect, it } from 'vitest';
import { replyOf, warcRecords } from '../../../protocols/web/warc-records.js';

const blocks = fc.array(fc.string({ unit: fc.constantFrom('x', '\r\n', 'WARC/1.0') }), { minLength: 1, maxLength: 5 });
const warcOf = (list) =>
  Buffer.from(list.map((block) => `WARC/1.0\r\ncontent-LENGTH: ${block.length}\r\n\r\n${block}\r\n\r\n`).join(''));

async function split(bytes, chunkSize, limit = Infinity) {
  async function* chunks() {
    for (let at = 0; at < bytes.length; at += chunkSize) yield bytes.subarray(at, at + chunkSize);
  }
  const found = [];
  try {
    for await (const { block } of warcRecords(chunks(), limit)) found.push(block?.toString());
    return { found };
  } catch (error) {
    return { found, error: error.name };
  }
}

it('finds the same records in chunks of any size, and skips blocks over the limit', async () => {
  const property = fc.asyncProperty(blocks, fc.integer({ min: 1, max: 60 }), async (list, size) => {
    expect(await split(warcOf(list), size, 20)).toEqual({
      found: list.map((block) => (block.length > 20 ? undefined : block)),
    });
  });
  await fc.assert(property, { seed: 1 });
});

it('gives only whole records of a file that is cut anywhere', async () => {
  const property = fc.asyncProperty(blocks, fc.nat(), async (list, cut) => {
    const bytes = warcOf(list);
    const { found, error = 'CutShortError' } = await split(bytes.subarray(0, 1 + (cut % bytes.length)), 16);
    expect([found, error]).toEqual([list.slice(0, found.length), 'CutShortError']);
  });
  await fc.assert(property, { seed: 1 });
});

it('refuses a header without an end', async () => {
  expect((await split(Buffer.from('WARC/1.0\r\n'.padEnd(400_000, 'x')), 65_536)).error).toBe('FormatError');
});

it.each([
  ['HTTP/1.1 200 OK\r\nTransfer-Encoding: Chunked\r\n\r\n2;x=1\r\nab\r\n1\r\nc\r\n0\r\n\r\n', 'abc'],
  ['HTTP/1.1 103 Early Hints\r\n\r\nHTTP/2 200\r\n\r\nabc', 'abc'],
  ['HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n9\r\nab', undefined],
  ['HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n-4\r\nab', undefined],
  ['HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc', undefined],
  ['no reply\r\n\r\n', undefined],
])('reads the body of %j', (block, body) => {
  expect(replyOf(Buffer.from(block))?.body.toString()).toBe(body);
});
