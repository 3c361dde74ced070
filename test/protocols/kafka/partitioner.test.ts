import fc from 'fast-check';
import kafkajs from 'kafkajs';
import { expect, it } from 'vitest';
import { partitionOf } from '../../../protocols/kafka/partitioner.js';

it("agrees with kafkajs's port of Java's partitioner", () => {
  const theirs = kafkajs.Partitioners.DefaultPartitioner();
  const property = fc.property(fc.uint8Array({ maxLength: 50 }), fc.integer({ min: 1, max: 500 }), (bytes, count) => {
    const key = Buffer.from(bytes);
    const partitionMetadata = Array(count).fill({ leader: 1 });
    expect(partitionOf(key, count)).toBe(theirs({ topic: 't', partitionMetadata, message: { key } }));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
