const SEED = 0x9747b28c;
const MIX = 0x5bd1e995;

/**
 * The partition that Java's producer gives a key, so that other programs agree with Weir. kafkajs has this MurmurHash2
 * too, but on 64-bit objects, where it costs more than making the message.
 */
export function partitionOf(key: Buffer, partitions: number): number {
  const whole = key.length & ~3;
  let hash = SEED ^ key.length;
  for (let at = 0; at < whole; at += 4) {
    const word = Math.imul(key.readInt32LE(at), MIX);
    hash = Math.imul(hash, MIX) ^ Math.imul(word ^ (word >>> 24), MIX);
  }
  if (whole < key.length) hash = Math.imul(hash ^ key.readUIntLE(whole, key.length - whole), MIX);
  hash = Math.imul(hash ^ (hash >>> 13), MIX);
  return ((hash ^ (hash >>> 15)) & 0x7fffffff) % partitions;
}
