import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Assembler, cutIntoParts } from '../../../protocols/kafka/parts.js';

const at = (offset, timestamp = 0, partition = 0) => ({ partition, offset, timestamp });

it('loses no value however parts alternate and repeat, and wherever a reader restarts', () => {
  const values = fc.uniqueArray(fc.string({ minLength: 1, maxLength: 40, unit: 'grapheme' }), { maxLength: 5 });
  const property = fc.property(values, fc.infiniteStream(fc.nat()), (texts, random) => {
    const pick = (count) => random.next().value % count;
    const writers = texts.map((text) => {
      const parts = cutIntoParts(Buffer.from(text), 7);
      return [...parts.slice(0, pick(parts.length + 1)), ...parts];
    });
    const log = [];
    for (let busy; (busy = writers.filter((parts) => parts.length > 0)).length > 0;) {
      log.push(busy[pick(busy.length)].shift());
    }
    const read = new Set();
    const readRange = (from, to) => {
      const assembler = new Assembler(() => expect.unreachable());
      for (let offset = from; offset < to; offset++) read.add(assembler.add(log[offset], at(offset))?.toString());
      return assembler.resumeOffset(at(to - 1));
    };
    readRange(readRange(0, pick(log.length + 1)), log.length);
    read.delete(undefined);
    expect(read).toEqual(new Set(texts));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

it('waits for missing parts until both time and the partition have moved on', () => {
  const givenUp = [];
  const assembler = new Assembler((first) => givenUp.push(first.offset));
  assembler.add(cutIntoParts(Buffer.from('abcdef'), 2)[0], at(5));
  expect(assembler.resumeOffset(at(6, 9e9))).toBe(5);
  expect(assembler.resumeOffset(at(9000, 1000))).toBe(5);
  expect(assembler.resumeOffset(at(9000, 9e9, 1))).toBe(9001);
  expect(givenUp).toEqual([]);
  expect(assembler.resumeOffset(at(9000, 9e9))).toBe(9001);
  expect(givenUp).toEqual([5]);
});

it('gives up the oldest value when too many are unfinished', () => {
  const givenUp = [];
  const assembler = new Assembler((first) => givenUp.push(first.offset));
  for (let n = 0; n < 10_002; n++) assembler.add(cutIntoParts(Buffer.from(`value ${n}`), 4)[0], at(n));
  expect(givenUp).toEqual([0, 1]);
});

it('refuses a wrong header, and parts that were changed', () => {
  const assembler = new Assembler(() => undefined);
  const [first, second] = cutIntoParts(Buffer.from('abcd'), 2);
  expect(() => assembler.add({ ...first, header: first.header.replace(' 0 ', ' 2 ') }, at(0))).toThrow('header');
  assembler.add(first, at(1));
  expect(() => assembler.add({ ...second, value: Buffer.from('xx') }, at(2))).toThrow("don't add up");
});
